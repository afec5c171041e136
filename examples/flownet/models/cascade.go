package models

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// cascade finds flow in two stages. The search matches learned features, from coarse to fine with one
// set of weights, down to cells of 4×4 pixels. The polish, a lighter net, then works on cells of 2×2.
type cascade struct {
	matcher
	context, features, outline nn.Layer
	searcher, polisher         decoder
}

// How often the search runs at each scale but its finest, where it would cost most and runs once.
const trainingRepeats, predictingRepeats = 3, 2

func newCascade(g *graph.Graph) Network {
	b := builder{g}
	// With no biases, unit features do not depend on contrast.
	onFrames := func(name string, out int) *conv {
		return &conv{builder: b, name: name, out: out, kernel: 4, start: 8, pace: 8, onFrames: true, noBias: true}
	}
	feature := func(name string) *conv {
		return &conv{builder: b, name: name, out: featureChannels, kernel: 3, dilation: 1, start: 1, pace: 1, noBias: true}
	}
	blend := newBlender(b)
	return cascade{
		matcher:  newMatcher(b),
		context:  nn.Sequential{onFrames("search.features.0", featureChannels), leaky, feature("search.features.1"), leaky},
		features: feature("search.features.2"),
		outline:  nn.Sequential{onFrames("polish.features.0", 16), leaky},
		searcher: newDecoder(blend, "search", 48, []int{1, 2, 4, 1}, []int{8, 3, 1}),
		polisher: newDecoder(blend, "polish", 32, []int{1, 2}, []int{4, 1}),
	}
}

// view is a frame at one scale: its colours around 0, and its grey levels.
type view struct{ colour, grey *graph.Node }

// views halves a frame again and again.
func (c cascade) views(frame *graph.Node, count int) (views []view) {
	grey := c.scale(c.Try(nodes.Sum(frame, nodes.ReduceOptions{Axes: []int{1}, Keep: true})), 255.0/3)
	for range count {
		views = append(views, view{c.shift(frame, -0.45), grey})
		frame, grey = c.halve(frame), c.halve(grey)
	}
	return views
}

// align warps the second frame onto the first. Warping pixels, and not features, also undoes zooms and turns.
func (c cascade) align(second, flow *graph.Node) *graph.Node {
	return c.Try(nodes.Warp(second, c.finer(flow, second), nodes.WarpOptions{Border: true}))
}

func (c cascade) unit(context *graph.Node) *graph.Node {
	return c.Try(nodes.Normalise(c.features.Apply(context), 1, 1e-3))
}

// search improves the flow of a coarser scale, if there is one, and gives the result of each pass.
func (c cascade) search(flow *graph.Node, first, second view, passes int) (flows []*graph.Node) {
	context := c.context.Apply(first.colour)
	own := c.unit(context)
	if flow == nil {
		flow = c.still(context)
	} else {
		flow = c.finer(flow, context)
	}
	for range passes {
		flow = c.Try(nodes.StopGradient(flow))
		flow = c.searchOnce(flow, context, own, first, view{c.align(second.colour, flow), c.align(second.grey, flow)})
		flows = append(flows, flow)
	}
	return flows
}

// searchOnce is one pass of the search. context and own are the first frame's features, before and after [cascade.unit].
func (c cascade) searchOnce(flow, context, own *graph.Node, first, aligned view) *graph.Node {
	other := c.unit(c.context.Apply(aligned.colour))
	similarity, best := c.match(own, other)
	imbalance := c.scale(c.correlate(c.sub(other, own), c.add(own, other), 1), 2) // exactly 0 where the flow is right
	return c.searcher.improve(flow, append(c.lucasKanade(first.grey, aligned.grey), similarity, best, imbalance, context)...)
}

func (c cascade) polishOnce(flow, outline, firstGrey, alignedGrey *graph.Node) *graph.Node {
	return c.polisher.improve(flow, append(c.lucasKanade(firstGrey, alignedGrey), outline)...)
}

func (c cascade) polish(flow *graph.Node, first, second view) *graph.Node {
	outline := c.outline.Apply(first.colour)
	flow = c.Try(nodes.StopGradient(c.finer(flow, outline)))
	return c.finer(c.polishOnce(flow, outline, first.grey, c.align(second.grey, flow)), first.grey)
}

// flows gives the final flow, and the search's passes at each scale from fine to coarse, in cells of that scale.
func (c cascade) flows(frame1, frame2 *graph.Node, count, repeats int) (flow *graph.Node, searched [][]*graph.Node) {
	first, second := c.views(frame1, count), c.views(frame2, count)
	for i := count - 1; i > 0; i-- {
		passes := repeats
		if i == 1 {
			passes = 1
		}
		searched = slices.Insert(searched, 0, c.search(flow, first[i], second[i], passes))
		flow = searched[0][passes-1]
	}
	return c.polish(flow, first[0], second[0]), searched
}

func (c cascade) Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node {
	flow, searched := c.flows(frame1, frame2, trainingScales, trainingRepeats)
	t := target{truth, valid}
	terms := []*graph.Node{t.robustError(c.builder, flow)}
	t = t.coarser(c.builder)
	for _, passes := range searched {
		t = t.coarser(c.builder)
		for _, flow := range passes {
			terms = append(terms, c.scale(t.robustError(c.builder, flow), 1/float64(len(passes))))
		}
	}
	return sum(c.Graph, terms)
}

func (c cascade) Predict(frame1, frame2 *graph.Node, s Scales) *graph.Node {
	flow, _ := c.flows(frame1, frame2, max(s.BothSides, 2), predictingRepeats)
	return flow
}

func (c cascade) passes(s Scales) []int {
	return append([]int{1, 1}, slices.Repeat([]int{predictingRepeats}, max(s.BothSides-2, 0))...)
}

func (c cascade) refineAligned(flow, frame1, aligned *graph.Node, isFinest bool) *graph.Node {
	first, second := c.views(frame1, 1)[0], c.views(aligned, 1)[0]
	if isFinest {
		return c.polishOnce(flow, c.outline.Apply(first.colour), first.grey, second.grey)
	}
	context := c.context.Apply(first.colour)
	return c.searchOnce(flow, context, c.unit(context), first, second)
}
