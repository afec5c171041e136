package models

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/flownets"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// Flows maps two frames to flow/20 at five levels, from a quarter of their size
// down. Each call adds nodes, and all share one set of parameters.
type Flows func(frame1, frame2 *graph.Node) []*graph.Node

// FlowNetS is the plain network of Dosovitskiy et al. (2015), with the parameter names of FlowNetPytorch.
func FlowNetS(g *graph.Graph) Flows { return flownets.S(g) }

// FlowNetC is [FlowNetS] with the first three layers applied to each frame, and a correlation between the two.
func FlowNetC(g *graph.Graph) Flows { return flownets.C(g) }

// MultiScaleLoss is FlowNet's: the end-point error at each level against the
// pooled truth, summed over pixels, weighted, and averaged over the batch.
func MultiScaleLoss(g *graph.Graph, flows []*graph.Node, truth *graph.Node) *graph.Node {
	return flownets.Loss(g, flows, truth, nil)
}

// flowUnit is the motion, in pixels, for which a FlowNet gives 1.
const flowUnit = 20

// The RGB means that are subtracted from a FlowNet's frames. FlowNetPytorch has trained with the first since
// 2020, as eddy does. Its published checkpoints date from 2018, when it had the three in the reverse order.
var (
	trainingMean  = []float32{0.45, 0.432, 0.411}
	publishedMean = []float32{0.411, 0.432, 0.45}
)

// meanName is the tensor in which weights state their mean, if it is not the training mean.
const meanName = "input_mean"

// flowNet wraps FlowNetS or FlowNetC with the scaling that FlowNetPytorch's weights expect.
type flowNet struct {
	g     *graph.Graph
	flows Flows
	mean  *graph.Node
}

func newFlowNet(build func(*graph.Graph) Flows) func(*graph.Graph) Network {
	return func(g *graph.Graph) Network { return flowNet{g, build(g), g.Const(vector(trainingMean))} }
}

func vector(values []float32) *tensor.Dense {
	return tensor.New(tensor.WithShape(len(values)), tensor.WithBacking(slices.Clone(values)))
}

// WithStoredMean returns the model with the mean of its input as the frozen tensor "input_mean", which is saved
// and loaded with its weights. That starts as the mean of FlowNetPytorch's published checkpoints. [Load] calls
// this where a file needs it. It changes only the FlowNets.
func (m Model) WithStoredMean() Model {
	if m.storesMean {
		return m
	}
	build := m.New
	m.New = func(g *graph.Graph) Network {
		network := build(g)
		if f, ok := network.(flowNet); ok {
			f.mean = g.Leaf(graph.Frozen, meanName, graph.From(vector(publishedMean)), tensor.Float32, 3)
			return f
		}
		return network
	}
	m.storesMean = true
	return m
}

// StoresMean reports whether the model came from [Model.WithStoredMean].
func (m Model) StoresMean() bool { return m.storesMean }

func (f flowNet) centred(frame1, frame2 *graph.Node) []*graph.Node {
	mean := nn.Of(f.mean).Reshape(3, 1, 1)
	return f.flows(nn.Of(frame1).Sub(mean).Node(), nn.Of(frame2).Sub(mean).Node())
}

func (f flowNet) Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node {
	return flownets.Loss(f.g, f.centred(frame1, frame2), nn.Of(truth).Mul(1.0/flowUnit).Node(), valid)
}

func (f flowNet) Predict(frame1, frame2 *graph.Node, _ Scales) *graph.Node {
	finest := nn.Of(f.centred(frame1, frame2)[0]).Mul(flowUnit)
	return finest.Interpolate(nodes.InterpolateOptions{Method: nodes.Bilinear, Like: frame1}).Node()
}
