package models

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// pyramid is the plainest way to refine flow from coarse to fine: one feature net and one decoder, once at each scale.
type pyramid struct {
	features, decoder nn.Layer
}

func newPyramid(*graph.Graph) Network {
	conv := func(name string, i, out, stride, dilation int) *nn.Conv2D {
		return &nn.Conv2D{Name: fmt.Sprint(name, ".", i), Out: out, Kernel: 3, Stride: stride, Padding: dilation, Dilation: dilation}
	}
	head := conv("decoder", 4, 2, 1, 1)
	head.Init = graph.Normal(0.01)
	return pyramid{
		features: nn.Sequential{
			conv("features", 0, 16, 1, 1), leaky,
			conv("features", 1, featureChannels, 2, 1), leaky,
			conv("features", 2, featureChannels, 1, 1), leaky,
			conv("features", 3, featureChannels, 1, 1),
		},
		decoder: nn.Sequential{
			conv("decoder", 0, 48, 1, 1), leaky,
			conv("decoder", 1, 48, 1, 2), leaky,
			conv("decoder", 2, 32, 1, 4), leaky,
			conv("decoder", 3, 32, 1, 1), leaky,
			head,
		},
	}
}

// describe gives the features of a frame at each scale, coarsest first.
func (p pyramid) describe(frame nn.Value, count int) (scales []nn.Value) {
	for range count {
		scales = append(scales, detail(frame, 9).Mul(8).Through(p.features).Normalise(1, 1e-4))
		frame = frame.AvgPool2D(halving)
	}
	slices.Reverse(scales)
	return scales
}

// refine matches a's features with b's, around the flow so far.
func (p pyramid) refine(flow, a, b nn.Value) nn.Value {
	flow = flow.StopGradient()
	return p.correct(flow, a, b.Warp(flow, nodes.WarpOptions{}))
}

// correct adds what the decoder finds from a's features and those that the flow has aligned with them.
func (p pyramid) correct(flow, a, aligned nn.Value) nn.Value {
	similarity, best := match(a, aligned)
	return flow.Add(nn.Concat(1, similarity, best, detail(flow, 7), a).Through(p.decoder))
}

// flows gives the flow after each scale, coarsest first, in cells of that scale.
func (p pyramid) flows(frame1, frame2 nn.Value, count int) (flows []nn.Value) {
	first, second := p.describe(frame1, count), p.describe(frame2, count)
	flow := still(first[0])
	for i, a := range first {
		if i > 0 {
			flow = finer(flow, a)
		}
		flow = p.refine(flow, a, second[i])
		flows = append(flows, flow)
	}
	return flows
}

func (p pyramid) Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node {
	var terms []nn.Value
	t := target{nn.Of(truth), nn.Of(valid)}
	for _, flow := range slices.Backward(p.flows(nn.Of(frame1), nn.Of(frame2), trainingScales)) {
		t = t.coarser()
		terms = append(terms, flow.EndPointError(t.mean(), nodes.EndPointOptions{Valid: t.valid.Node()}))
	}
	return nn.Stack(0, terms...).Sum().Node()
}

func (p pyramid) Predict(frame1, frame2 *graph.Node, s Scales) *graph.Node {
	first, second := nn.Of(frame1), nn.Of(frame2)
	if s.Small {
		return p.flows(first.Interpolate(doubling), second.Interpolate(doubling), s.Count+1)[s.Count].Node()
	}
	return finer(p.flows(first, second, s.Count)[s.Count-1], first).Node()
}

func (p pyramid) passes(s Scales) []int { return slices.Repeat([]int{1}, s.Count) }

// refineAligned takes the features of a warped frame for the warped features of that frame. They agree wherever the flow is smooth.
func (p pyramid) refineAligned(flow, first, aligned nn.Value, _ bool) nn.Value {
	return p.correct(flow, p.describe(first, 1)[0], p.describe(aligned, 1)[0])
}
