package models

import (
	"context"
	"fmt"
	"image"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
)

// maxPixels is the largest frame that a network sees whole, which bounds its memory.
const maxPixels = 1 << 22

// Predictor finds the flow between frames of any size. One goroutine uses it at a time.
type Predictor struct {
	Model          Model
	Graph          *graph.Graph
	Network        Network
	Frame1, Frame2 *graph.Node

	machine    *exec.Machine
	outputs    map[Scales]*graph.Node
	refinement *refinement // built for the first frames that need tiles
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
	p.output(ScalesFor(1, 1)) // Layers make their parameters on first use, and the smallest frames need the fewest nodes.
	var err error
	p.machine, err = exec.New(g, options...)
	return p, err
}

// Close frees the memory that predictions use.
func (p *Predictor) Close() error { return p.machine.Close() }

// Predict returns the flow from a to b, which have one size. Frames of more than 2²² pixels
// are worked on in tiles, at their full resolution, so the network's memory stays bounded.
func (p *Predictor) Predict(ctx context.Context, a, b flow.Frame) (flow.Field, error) {
	if a.Width != b.Width || a.Height != b.Height {
		return flow.Field{}, fmt.Errorf("the frames are %d×%d and %d×%d, but must have one size", a.Width, a.Height, b.Width, b.Height)
	}
	for _, f := range []flow.Frame{a, b} {
		if f.Width < 1 || f.Height < 1 || len(f.Pix) != 3*f.Width*f.Height {
			return flow.Field{}, fmt.Errorf("%d values do not make a frame of %d×%d", len(f.Pix), f.Width, f.Height)
		}
	}
	motion, err := p.predict(ctx, planesOf(a), planesOf(b))
	if err != nil {
		return flow.Field{}, err
	}
	return flow.Field{Width: a.Width, Height: a.Height, UV: motion.values}, nil
}

func planesOf(f flow.Frame) planes { return planes{3, image.Pt(f.Width, f.Height), f.Pix} }

func (p *Predictor) predict(ctx context.Context, first, second planes) (planes, error) {
	if first.size.X*first.size.Y <= maxPixels {
		return p.predictWhole(ctx, first, second)
	}
	if r, ok := p.Network.(refiner); ok {
		return p.refineTiles(ctx, r, first, second, refinerTiling)
	}
	return p.predictTiles(ctx, first, second, networkTiling)
}

func (p *Predictor) predictWhole(ctx context.Context, first, second planes) (planes, error) {
	return p.run(ctx, p.output(ScalesFor(first.size.X, first.size.Y)), inputs{p.Frame1: first, p.Frame2: second})
}

func (p *Predictor) output(s Scales) *graph.Node {
	if _, usesScales := p.Network.(refiner); !usesScales {
		s = Scales{} // One output serves every size.
	}
	if p.outputs[s] == nil {
		p.outputs[s] = p.Network.Predict(p.Frame1, p.Frame2, s)
	}
	return p.outputs[s]
}

type inputs map[*graph.Node]planes

func (p *Predictor) run(ctx context.Context, output *graph.Node, in inputs) (planes, error) {
	feed := exec.Feed{p.Graph.Training(): gorgonia.NewI32(0)} // A prediction is in evaluation mode, also while the graph trains.
	for input, value := range in {
		feed[input] = value.tensor()
	}
	results, err := p.machine.Run(ctx, feed, output)
	if err != nil {
		return planes{}, err
	}
	shape := results[0].Shape()
	return planes{shape[1], image.Pt(shape[3], shape[2]), results[0].Float32s()}, nil
}
