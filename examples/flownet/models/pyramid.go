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
	matcher
	features, decoder nn.Layer
}

func newPyramid(g *graph.Graph) Network {
	conv := func(name string, i, out, stride, dilation int) *nn.Conv2D {
		return &nn.Conv2D{Name: fmt.Sprint(name, ".", i), Out: out, Kernel: 3, Stride: stride, Padding: dilation, Dilation: dilation}
	}
	head := conv("decoder", 4, 2, 1, 1)
	head.Init = graph.Normal(0.01)
	return pyramid{
		matcher: newMatcher(builder{g}),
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
func (p pyramid) describe(frame *graph.Node, count int) (scales []*graph.Node) {
	for range count {
		detail := p.scale(p.lessLocalMean(frame, 9), 8)
		scales = append(scales, p.Try(nodes.Normalise(p.features.Apply(detail), 1, 1e-4)))
		frame = p.halve(frame)
	}
	slices.Reverse(scales)
	return scales
}

// refine matches a's features with b's, around the flow so far.
func (p pyramid) refine(flow, a, b *graph.Node) *graph.Node {
	flow = p.Try(nodes.StopGradient(flow))
	return p.correct(flow, a, p.Try(nodes.Warp(b, flow, nodes.WarpOptions{})))
}

// correct adds what the decoder finds from a's features and those that the flow has aligned with them.
func (p pyramid) correct(flow, a, aligned *graph.Node) *graph.Node {
	similarity, best := p.match(a, aligned)
	return p.add(flow, p.decoder.Apply(p.concat(similarity, best, p.lessLocalMean(flow, 7), a)))
}

// flows gives the flow after each scale, coarsest first, in cells of that scale.
func (p pyramid) flows(frame1, frame2 *graph.Node, count int) (flows []*graph.Node) {
	first, second := p.describe(frame1, count), p.describe(frame2, count)
	flow := p.still(first[0])
	for i, a := range first {
		if i > 0 {
			flow = p.finer(flow, a)
		}
		flow = p.refine(flow, a, second[i])
		flows = append(flows, flow)
	}
	return flows
}

func (p pyramid) Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node {
	var terms []*graph.Node
	t := target{truth, valid}
	for _, flow := range slices.Backward(p.flows(frame1, frame2, trainingScales)) {
		t = t.coarser(p.builder)
		terms = append(terms, p.Try(nodes.EndPointError(flow, t.mean(p.Graph), nodes.EndPointOptions{Valid: t.valid})))
	}
	return sum(p.Graph, terms)
}

func (p pyramid) Predict(frame1, frame2 *graph.Node, s Scales) *graph.Node {
	if s.Small {
		return p.flows(p.double(frame1), p.double(frame2), s.Count+1)[s.Count]
	}
	return p.finer(p.flows(frame1, frame2, s.Count)[s.Count-1], frame1)
}

func (p pyramid) passes(s Scales) []int { return slices.Repeat([]int{1}, s.Count) }

// refineAligned takes the features of a warped frame for the warped features of that frame. They agree wherever the flow is smooth.
func (p pyramid) refineAligned(flow, first, aligned *graph.Node, _ bool) *graph.Node {
	return p.correct(flow, p.describe(first, 1)[0], p.describe(aligned, 1)[0])
}
