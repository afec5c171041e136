package models

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/safetensors"
)

// Predictor finds the flow between frames of any size. One goroutine uses it at a time.
type Predictor struct {
	Model          Model
	Graph          *graph.Graph
	Network        Network
	Frame1, Frame2 *graph.Node

	machine *exec.Machine
	outputs map[Scales]*graph.Node
}

// NewPredictor builds a model with fresh parameters.
func (m Model) NewPredictor(seed uint64, options ...exec.Option) (*Predictor, error) {
	g := graph.New()
	g.Seed(seed)
	p := &Predictor{
		Model: m, Graph: g, Network: m.New(g), outputs: map[Scales]*graph.Node{},
		Frame1: g.Input("frame1", tensor.Float32, 1, 3, m.Side, m.Side),
		Frame2: g.Input("frame2", tensor.Float32, 1, 3, m.Side, m.Side),
	}
	p.output(ScalesFor(m.Side, m.Side))
	var err error
	p.machine, err = exec.New(g, options...)
	return p, err
}

// Load reads weights, and knows the model by their names.
func Load(path string, options ...exec.Option) (*Predictor, error) {
	file, err := safetensors.Read(path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(All, func(m Model) bool { return file.Tensors[m.telltale].Data != nil })
	if i < 0 {
		return nil, fmt.Errorf("%s: these are not the weights of a flow model", path)
	}
	p, err := All[i].NewPredictor(0, options...)
	if err == nil {
		err = p.Graph.Restore(file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", path, All[i].Name, err)
	}
	return p, nil
}

// Shipped loads the weights that are built into the program.
func Shipped(...exec.Option) (*Predictor, error) {
	return nil, errors.New("this build holds no weights")
}

// Close frees the memory that predictions use.
func (p *Predictor) Close() error { return p.machine.Close() }

func (p *Predictor) output(scales Scales) *graph.Node {
	if p.outputs[scales] == nil {
		p.outputs[scales] = p.Network.Predict(p.Frame1, p.Frame2, scales)
	}
	return p.outputs[scales]
}

// Predict returns the flow from a to b, which have one size.
func (p *Predictor) Predict(ctx context.Context, a, b flow.Frame) (flow.Field, error) {
	if a.Width != b.Width || a.Height != b.Height {
		return flow.Field{}, fmt.Errorf("the frames are %d×%d and %d×%d, but must have one size", a.Width, a.Height, b.Width, b.Height)
	}
	batch := func(f flow.Frame) tensor.Tensor {
		return tensor.New(tensor.WithShape(1, 3, f.Height, f.Width), tensor.WithBacking(f.Pix))
	}
	results, err := p.machine.Run(ctx, exec.Feed{p.Frame1: batch(a), p.Frame2: batch(b)}, p.output(ScalesFor(a.Width, a.Height)))
	if err != nil {
		return flow.Field{}, err
	}
	return flow.Field{Width: a.Width, Height: a.Height, UV: results[0].Float32s()}, nil
}
