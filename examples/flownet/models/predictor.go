package models

import (
	"context"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
)

// maxPixels is the largest frame that a predictor shows to its network, which bounds its memory.
const maxPixels = 1 << 22

// Predictor finds the flow between frames of any size. One goroutine uses it at a time.
type Predictor struct {
	Model          Model
	Graph          *graph.Graph
	Network        Network
	Frame1, Frame2 *graph.Node

	machine *exec.Machine
	outputs map[sizing]*graph.Node
}

// sizing is all that a prediction's nodes depend on.
type sizing struct {
	halvings int // of the frames, before the network sees them
	scales   Scales
}

func sizingFor(width, height int) (s sizing) {
	for ; width*height > maxPixels; s.halvings++ {
		width, height = (width+1)/2, (height+1)/2
	}
	s.scales = ScalesFor(width, height)
	return s
}

// NewPredictor builds a model with fresh parameters.
func (m Model) NewPredictor(seed uint64, options ...exec.Option) (*Predictor, error) {
	g := graph.New()
	g.Seed(seed)
	p := &Predictor{
		Model: m, Graph: g, Network: m.New(g), outputs: map[sizing]*graph.Node{},
		Frame1: g.Input("frame1", tensor.Float32, 1, 3, m.Side, m.Side),
		Frame2: g.Input("frame2", tensor.Float32, 1, 3, m.Side, m.Side),
	}
	p.output(sizingFor(1, 1)) // The fewest nodes that make all the parameters.
	var err error
	p.machine, err = exec.New(g, options...)
	return p, err
}

// Close frees the memory that predictions use.
func (p *Predictor) Close() error { return p.machine.Close() }

func (p *Predictor) output(s sizing) *graph.Node {
	if p.outputs[s] == nil {
		p.outputs[s] = p.predict(p.Frame1, p.Frame2, s)
	}
	return p.outputs[s]
}

func (p *Predictor) predict(frame1, frame2 *graph.Node, s sizing) *graph.Node {
	if s.halvings == 0 {
		return p.Network.Predict(frame1, frame2, s.scales)
	}
	b := builder{p.Graph}
	return b.finer(p.predict(b.halve(frame1), b.halve(frame2), sizing{s.halvings - 1, s.scales}), frame1)
}

// Predict returns the flow from a to b, which have one size. Frames of more than 2²² pixels are
// halved until they have no more, and their flow is enlarged again.
func (p *Predictor) Predict(ctx context.Context, a, b flow.Frame) (flow.Field, error) {
	if a.Width != b.Width || a.Height != b.Height {
		return flow.Field{}, fmt.Errorf("the frames are %d×%d and %d×%d, but must have one size", a.Width, a.Height, b.Width, b.Height)
	}
	feed := exec.Feed{}
	for input, f := range map[*graph.Node]flow.Frame{p.Frame1: a, p.Frame2: b} {
		if f.Width < 1 || f.Height < 1 || len(f.Pix) != 3*f.Width*f.Height {
			return flow.Field{}, fmt.Errorf("%d values do not make a frame of %d×%d", len(f.Pix), f.Width, f.Height)
		}
		feed[input] = tensor.New(tensor.WithShape(1, 3, f.Height, f.Width), tensor.WithBacking(f.Pix))
	}
	results, err := p.machine.Run(ctx, feed, p.output(sizingFor(a.Width, a.Height)))
	if err != nil {
		return flow.Field{}, err
	}
	return flow.Field{Width: a.Width, Height: a.Height, UV: results[0].Float32s()}, nil
}
