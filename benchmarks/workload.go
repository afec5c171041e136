package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/conformance"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

type workload struct {
	Name, Op, Mode string
	Attrs          json.RawMessage
	Inputs         map[string][]int
	Places         int // the input "index" holds integers below this
	Sparse         sparsity
}

// images holds a workload's tensors channels-last, as eddy likes them, unless its attributes fix a layout.
type images struct {
	*graph.Graph
	channelsLast bool
	sparse       sparsity
}

// random returns an input of noise as it is held, and as the operator sees it.
func (im images) random(name string, shape []int) (held, seen *graph.Node) {
	if !im.channelsLast || len(shape) != 4 || name == "weight" || name == "grid" {
		held = im.Leaf(graph.Input, name, graph.Normal(1), tensor.Float32, shape...)
		return held, held
	}
	held = im.Leaf(graph.Input, name, im.sparse.noise(), tensor.Float32, shape[0], shape[2], shape[3], shape[1])
	return held, im.Try(nodes.Transpose(held, 0, 3, 1, 2))
}

// held is the inverse of random, for a result.
func (im images) held(seen *graph.Node) *graph.Node {
	if !im.channelsLast {
		return seen
	}
	return im.Try(nodes.Transpose(seen, 0, 2, 3, 1))
}

// prepare builds the workload's graph, and returns one step of it. Inputs and results stay on the device.
func (w workload) prepare(options ...exec.Option) (step, release func() error, err error) {
	g := graph.New()
	fetch, err := w.build(g)
	if err != nil {
		return nil, nil, err
	}
	m, err := exec.New(g, options...)
	if err != nil {
		return nil, nil, err
	}
	stage, feed := m.Stage(), exec.Feed{}
	for _, n := range g.Leaves(graph.Input) {
		feed[n] = n.Value()
	}
	feed, err = stage.Load(feed)
	step = func() error {
		_, err := stage.Run(context.Background(), feed, fetch...)
		return err
	}
	return step, func() error { return errors.Join(stage.Close(), m.Close()) }, err
}

func (w workload) build(g *graph.Graph) (fetch []*graph.Node, err error) {
	if rafts[w.Op] != nil {
		return w.buildRAFT(g)
	}
	attributes, err := conformance.ParseAttributes(w.Attrs)
	if err != nil {
		return nil, err
	}
	if w.Op == conformance.ImportOp {
		return w.buildImported(g, attributes.Case)
	}
	im, inputs := images{g, attributes.Layout == "", w.Sparse}, conformance.Nodes{}
	var wrt []*graph.Node
	for _, name := range slices.Sorted(maps.Keys(w.Inputs)) {
		if name == "index" {
			inputs[name] = g.Leaf(graph.Input, name, graph.Uniform(0, float64(w.Places)), tensor.Int64, w.Inputs[name]...)
			continue
		}
		held, seen := im.random(name, w.Inputs[name])
		wrt, inputs[name] = append(wrt, held), seen
	}
	outputs, err := conformance.Build(g, w.Op, attributes, inputs)
	if err != nil {
		return nil, err
	}
	y := outputs["y"]
	if conformance.IsNetwork(w.Op) {
		y, wrt = outputs["flow2"], g.Params()
	}
	y = im.held(y)
	switch w.Mode {
	case "forward":
		return []*graph.Node{y}, nil
	case "backward":
		noise := graph.Normal(1)
		if im.channelsLast && y.Dims() == 4 {
			noise = w.Sparse.noise()
		}
		seed := g.Leaf(graph.Input, "seed", noise, tensor.Float32, y.Shape()...)
		gradients, err := autodiff.VJP([]*graph.Node{y}, []*graph.Node{seed}, wrt)
		return append(gradients, y), err
	case "train":
		if outputs["loss"] == nil {
			return nil, errors.New("only a network with a target can train")
		}
		return adamStep(outputs["loss"])
	}
	return nil, fmt.Errorf("unknown mode %q", w.Mode)
}

func adamStep(loss *graph.Node) (fetch []*graph.Node, err error) {
	adam, err := optim.Minimise(loss, optim.Options{Method: optim.Adam{}, Rate: 1e-4})
	if err != nil {
		return nil, err
	}
	return []*graph.Node{adam.Step, loss}, nil
}
