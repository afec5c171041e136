// Package models holds the optical-flow networks: FlowNetS, FlowNetC, and two small
// ones that learn in minutes, with trained weights for the first. Each graph serves any batch and image size.
package models

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// Network is a model with its parameters. Frames are NCHW, in RGB from 0 to 1; flow is in pixels.
type Network interface {
	// Loss is what training minimises. valid is [N, 1, H, W]: 1 where the truth is known, and 0 where
	// it is not, and there the truth is 0. With no valid pixel the loss is 0.
	Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node
	// Predict gives flow at the frames' size. The scales come from [ScalesFor], and the FlowNets ignore them.
	Predict(frame1, frame2 *graph.Node, scales Scales) *graph.Node
}

// Model is a kind of network, with the way to train it on generated pairs.
type Model struct {
	Name               string
	New                func(*graph.Graph) Network
	Steps, Batch, Side int
	Optimiser          optim.Options // without its schedule, which is [Model.Schedule]
	telltale           string        // a parameter that no later model in [All] has
}

// All lists the models, the default first.
var All = []Model{
	{"cascade", newCascade, 5000, 2, 96, smallOptimiser, "search.head.weight"},
	{"pyramid", newPyramid, 6000, 2, 96, smallOptimiser, "features.0.weight"},
	{"flownetc", newFlowNet(FlowNetC), 500, 4, 128, flowNetOptimiser, "conv_redir.0.weight"},
	{"flownets", newFlowNet(FlowNetS), 500, 4, 128, flowNetOptimiser, "conv1.0.weight"},
}

var (
	smallOptimiser   = optim.Options{Method: optim.AdamW{Beta2: 0.99}, Rate: 2e-3, Decay: 0.01, ClipNorm: 1}
	flowNetOptimiser = optim.Options{Method: optim.Adam{}, Rate: 1e-4, Decay: 4e-4}
)

// Schedule is the factor of the learning rate over a run of that many steps: a short warm-up, then an even fall to 0.
func (m Model) Schedule(steps int) optim.Schedule {
	return optim.WarmUp(steps/30 + 1).Times(optim.LinearDecay(steps))
}

// Named finds a model in [All].
func Named(name string) (Model, error) {
	var names []string
	for _, m := range All {
		if names = append(names, m.Name); m.Name == name {
			return m, nil
		}
	}
	return Model{}, fmt.Errorf("there is no model %q: choose from %v", name, names)
}

// flowNet wraps FlowNetS or FlowNetC with the scaling that FlowNetPytorch's weights expect.
type flowNet struct {
	g     *graph.Graph
	flows func(frame1, frame2 *graph.Node) []*graph.Node
}

const flowUnit = 20

func newFlowNet(build func(*graph.Graph) Flows) func(*graph.Graph) Network {
	return func(g *graph.Graph) Network { return flowNet{g, build(g)} }
}

func (f flowNet) centred(frame1, frame2 *graph.Node) []*graph.Node {
	mean := f.g.Const(tensor.New(tensor.WithShape(3, 1, 1), tensor.WithBacking([]float32{0.45, 0.432, 0.411})))
	return f.flows(f.g.Try(nodes.Sub(frame1, mean)), f.g.Try(nodes.Sub(frame2, mean)))
}

func (f flowNet) Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node {
	return multiScaleLoss(f.g, f.centred(frame1, frame2), target{f.g.Try(nodes.Scale(truth, 1.0/flowUnit)), valid})
}

func (f flowNet) Predict(frame1, frame2 *graph.Node, _ Scales) *graph.Node {
	finest := f.g.Try(nodes.Scale(f.centred(frame1, frame2)[0], flowUnit))
	return f.g.Try(nodes.Interpolate(finest, nodes.InterpolateOptions{Method: nodes.Bilinear, Like: frame1}))
}
