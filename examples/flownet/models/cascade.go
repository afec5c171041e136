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
	context, features, outline nn.Layer
	searcher, polisher         decoder
}

// How often the search runs at each scale but its finest, where it would cost most and runs once.
const trainingRepeats, predictingRepeats = 3, 2

func newCascade(*graph.Graph) Network {
	// With no biases, unit features do not depend on contrast.
	onFrames := func(name string, out int) *conv {
		return &conv{name: name, out: out, kernel: 4, start: 8, pace: 8, onFrames: true, noBias: true}
	}
	feature := func(name string) *conv {
		return &conv{name: name, out: featureChannels, kernel: 3, dilation: 1, start: 1, pace: 1, noBias: true}
	}
	return cascade{
		context:  nn.Sequential{onFrames("search.features.0", featureChannels), leaky, feature("search.features.1"), leaky},
		features: feature("search.features.2"),
		outline:  nn.Sequential{onFrames("polish.features.0", 16), leaky},
		searcher: newDecoder("search", 48, []int{1, 2, 4, 1}, []int{8, 3, 1}),
		polisher: newDecoder("polish", 32, []int{1, 2}, []int{4, 1}),
	}
}

// view is a frame at one scale: its colours around 0, and its grey levels.
type view struct{ colour, grey nn.Value }

// views halves a frame again and again.
func views(frame nn.Value, count int) (all []view) {
	grey := frame.SumKeep(1).Mul(255.0 / 3)
	for range count {
		all = append(all, view{frame.Sub(0.45), grey})
		frame, grey = frame.AvgPool2D(halving), grey.AvgPool2D(halving)
	}
	return all
}

// align warps the second frame onto the first. Warping pixels, and not features, also undoes zooms and turns.
func align(second, flow nn.Value) nn.Value {
	return second.Warp(finer(flow, second), nodes.WarpOptions{Border: true})
}

func (c cascade) unit(context nn.Value) nn.Value {
	return context.Through(c.features).Normalise(1, 1e-3)
}

// search improves the flow of a coarser scale, if there is one, and gives the result of each pass.
func (c cascade) search(flow nn.Value, first, second view, passes int) (flows []nn.Value) {
	context := first.colour.Through(c.context)
	own := c.unit(context)
	if flow.Node() == nil {
		flow = still(context)
	} else {
		flow = finer(flow, context)
	}
	for range passes {
		flow = flow.StopGradient()
		flow = c.searchOnce(flow, context, own, first, view{align(second.colour, flow), align(second.grey, flow)})
		flows = append(flows, flow)
	}
	return flows
}

// searchOnce is one pass of the search. context and own are the first frame's features, before and after [cascade.unit].
func (c cascade) searchOnce(flow, context, own nn.Value, first, aligned view) nn.Value {
	other := c.unit(aligned.colour.Through(c.context))
	similarity, best := match(own, other)
	// The imbalance is exactly 0 where the flow is right.
	imbalance := other.Sub(own).Correlation(own.Add(other), nodes.CorrelationOptions{Pad: 1, MaxDisplacement: 1}).Mul(2 * featureChannels)
	return c.searcher.improve(flow, append(lucasKanade(first.grey, aligned.grey), similarity, best, imbalance, context)...)
}

func (c cascade) polishOnce(flow, outline, firstGrey, alignedGrey nn.Value) nn.Value {
	return c.polisher.improve(flow, append(lucasKanade(firstGrey, alignedGrey), outline)...)
}

func (c cascade) polish(flow nn.Value, first, second view) nn.Value {
	outline := first.colour.Through(c.outline)
	flow = finer(flow, outline).StopGradient()
	return finer(c.polishOnce(flow, outline, first.grey, align(second.grey, flow)), first.grey)
}

// flows gives the final flow, and the search's passes at each scale from fine to coarse, in cells of that scale.
func (c cascade) flows(frame1, frame2 nn.Value, count, repeats int) (flow nn.Value, searched [][]nn.Value) {
	first, second := views(frame1, count), views(frame2, count)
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
	flow, searched := c.flows(nn.Of(frame1), nn.Of(frame2), trainingScales, trainingRepeats)
	t := target{nn.Of(truth), nn.Of(valid)}
	loss := t.robustError(flow)
	t = t.coarser()
	for _, passes := range searched {
		t = t.coarser()
		for _, flow := range passes {
			loss = loss.Add(t.robustError(flow).Mul(1 / float64(len(passes))))
		}
	}
	return loss.Node()
}

func (c cascade) Predict(frame1, frame2 *graph.Node, s Scales) *graph.Node {
	flow, _ := c.flows(nn.Of(frame1), nn.Of(frame2), max(s.BothSides, 2), predictingRepeats)
	return flow.Node()
}

func (c cascade) passes(s Scales) []int {
	return append([]int{1, 1}, slices.Repeat([]int{predictingRepeats}, max(s.BothSides-2, 0))...)
}

func (c cascade) refineAligned(flow, frame1, aligned nn.Value, isFinest bool) nn.Value {
	first, second := views(frame1, 1)[0], views(aligned, 1)[0]
	if isFinest {
		return c.polishOnce(flow, first.colour.Through(c.outline), first.grey, second.grey)
	}
	context := first.colour.Through(c.context)
	return c.searchOnce(flow, context, c.unit(context), first, second)
}
