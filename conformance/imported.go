package conformance

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx"
)

// ImportOp is the operator of a case or a workload that is a model in an ONNX file.
const ImportOp = "onnx"

// Skips reports whether an error of [Case.Check] is the refusal of an optional case's model, by name.
func (c *Case) Skips(err error) bool {
	_, isRefused := errors.AsType[*onnx.UnsupportedError](err)
	return c.Optional && isRefused
}

// Import adds a case's model to a graph, with the case's inputs as their values. It also returns the initialisers that have a gradient in the case.
func (c *Case) Import(g *graph.Graph) (model *onnx.Imported, trained Nodes, err error) {
	inputs := Nodes{}
	for name, t := range c.group("input") {
		inputs[name] = g.InputOf(name, values.Dense(t, values.Dtype(t.DType)))
	}
	model, err = onnx.Import(g, filepath.Join(c.folder, c.attributes.Model), onnx.ImportOptions{Inputs: inputs})
	if err != nil {
		return nil, nil, err
	}
	trained = Nodes{}
	for name := range c.group("grad") {
		if trained[name], err = model.Value(name); err != nil {
			return nil, nil, err
		}
	}
	return model, trained, nil
}

func (c *Case) runImported(on string, options []exec.Option) (outcome, error) {
	j := job{Graph: graph.New(), options: options}
	machine, device := machineFor(on)
	var model *onnx.Imported
	var err error
	j.On(device, func() { model, j.wrt, err = c.Import(j.Graph) })
	if err != nil {
		return outcome{}, err
	}
	j.outputs = model.Outputs
	if seed, ok := c.tensors["seed.y"]; ok {
		j.root = j.outputs["y"]
		j.seed = j.InputOf("seed", values.Dense(seed, values.Dtype(seed.DType)))
	}
	return machine(j)
}

// compareJointGradients holds all the gradients, as one vector, to the case's tolerance.
func (c *Case) compareJointGradients(got map[string]ir.Tensor) error {
	var results, expected []float64
	for _, name := range slices.Sorted(maps.Keys(c.group("grad"))) {
		results = append(results, got["grad."+name].Values()...)
		expected = append(expected, c.tensors["grad."+name].Values()...)
	}
	if err := closeInNorm(results, expected, c.JointGradL2Tolerance); err != nil {
		return fmt.Errorf("the gradients: %w", err)
	}
	return nil
}
