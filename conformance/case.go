// Package conformance checks eddy's operators against the values that PyTorch gives,
// on any device and on Gorgonia's own machines. benchmarks/peer/README.md
// describes the cases, and testdata holds a set of them.
package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// Case is one operator with its inputs and the results that it must give.
type Case struct {
	Op              string
	Attrs           json.RawMessage
	Tolerance       map[string]float64
	GradL2Tolerance float64 `json:"grad_l2_tolerance"`
	Refused         bool

	// These are for a model in an ONNX file.
	JointGradL2Tolerance float64 `json:"joint_grad_l2_tolerance"`
	Optional             bool    // see [Case.Skips]

	folder     string
	attributes Attributes
	tensors    map[string]ir.Tensor
}

// Load reads a case from its safetensors file.
func Load(path string) (*Case, error) {
	file, err := safetensors.Read(path)
	if err != nil {
		return nil, err
	}
	c := &Case{folder: filepath.Dir(path), tensors: file.Tensors}
	if err := json.Unmarshal([]byte(file.Metadata["case"]), c); err != nil {
		return nil, fmt.Errorf("the metadata holds no case: %w", err)
	}
	if c.attributes, err = ParseAttributes(c.Attrs); err != nil {
		return nil, err
	}
	if !c.Refused && (len(c.Tolerance) == 0 || len(c.group("output")) == 0) {
		return nil, errors.New("the case has no tolerance or no output, so it checks nothing")
	}
	return c, nil
}

// group returns the tensors named "prefix.NAME", by NAME.
func (c *Case) group(prefix string) map[string]ir.Tensor {
	found := map[string]ir.Tensor{}
	for name, t := range c.tensors {
		if name, ok := strings.CutPrefix(name, prefix+"."); ok {
			found[name] = t
		}
	}
	return found
}

var precisions = map[string]ir.DType{"float32": ir.Float32, "float64": ir.Float64}

// Check runs the case in each of its types, on a device or on the machine "tape" or "lisp". It returns
// the ops that the device declined, by type. [exec.WithDevices] lets it run on a device of your own.
func (c *Case) Check(on string, options ...exec.Option) (declined map[string][]exec.Declined, err error) {
	if c.Refused {
		if _, err := c.run(on, ir.Float32, options); err == nil {
			return nil, errors.New("it should have been refused")
		}
		return nil, nil
	}
	declined = map[string][]exec.Declined{}
	for _, name := range slices.Sorted(maps.Keys(c.Tolerance)) {
		dtype, ok := precisions[name]
		if !ok {
			return nil, fmt.Errorf("unknown type %q", name)
		}
		got, err := c.run(on, dtype, options)
		if err == nil {
			err = c.compare(got.tensors, dtype, c.Tolerance[name])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		declined[name] = got.declined
	}
	return declined, nil
}

// outcome holds the computed tensors, under the names that the case's expected ones have.
type outcome struct {
	tensors  map[string]ir.Tensor
	declined []exec.Declined
}

// job is a case as a graph. Backpropagation starts at the output root, with seed as its gradient, and ends at the nodes in wrt.
type job struct {
	*graph.Graph
	outputs, wrt Nodes
	root, seed   *graph.Node
	options      []exec.Option
}

func (c *Case) run(on string, dtype ir.DType, options []exec.Option) (outcome, error) {
	if c.Op == ImportOp {
		return c.runImported(on, options)
	}
	j := job{Graph: graph.New(), wrt: Nodes{}, options: options}
	inputs := Nodes{}
	dense := func(t ir.Tensor, keepType bool) tensor.Tensor {
		if t.DType.IsFloat() && !keepType {
			t = t.As(dtype)
		}
		return values.Dense(t, values.Dtype(t.DType))
	}
	parameters := safetensors.File{Tensors: map[string]ir.Tensor{}}
	for name, t := range c.group("input") {
		if IsNetwork(c.Op) && strings.Contains(name, ".") {
			parameters.Tensors[name] = t
		} else {
			inputs[name] = j.InputOf(name, dense(t, name == "scale_tensor"))
		}
	}
	machine, device := machineFor(on)
	var err error
	j.On(device, func() { j.outputs, err = Build(j.Graph, c.Op, c.attributes, inputs) })
	if err != nil {
		return outcome{}, err
	}
	if err := j.Restore(parameters); err != nil {
		return outcome{}, err
	}
	for _, param := range j.Params() {
		inputs[param.Name()] = param
	}
	for name := range c.group("grad") {
		j.wrt[name] = inputs[name]
	}
	if seed, ok := c.tensors["seed.y"]; ok {
		j.root = j.outputs["y"]
		j.seed = j.InputOf("seed", dense(seed, false))
	} else if len(j.wrt) > 0 {
		j.root = j.outputs["loss"]
		j.seed = j.Const(dense(ir.TensorOf(ir.Type{Shape: ir.Shape{1}}, 1), false))
	}
	return machine(j)
}
