package models

import (
	"fmt"
	"math/bits"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// pyramid refines flow from coarse to fine. All scales share one feature net
// and one decoder, so prediction can use more of them than training does.
type pyramid struct {
	*graph.Graph
	features, decoder nn.Layer
	pointer           *graph.Node // turns weights over the displacements into their mean
}

const (
	featureChannels = 32
	reach           = 3  // of the correlation, in cells of a feature map
	sharpness       = 10 // of the softmax that points at the best match
	trainingScales  = 3
)

// Scales is the sizes at which a pyramid looks at a pair of frames.
type Scales struct {
	Count   int
	Doubled bool // the finest is twice the frames' size, which gives a cell of flow for each pixel
}

// ScalesFor halves frames until their longer side is under 32, and doubles those of up to a megapixel.
func ScalesFor(width, height int) Scales {
	count := max(bits.Len(uint(max(width, height)/16)), 1)
	if width*height > 1<<20 {
		return Scales{Count: count}
	}
	return Scales{count + 1, true}
}

func newPyramid(g *graph.Graph) Network {
	conv := func(name string, i, out, stride, dilation int) *nn.Conv2D {
		return &nn.Conv2D{Name: fmt.Sprint(name, ".", i), Out: out, Kernel: 3, Stride: stride, Padding: dilation, Dilation: dilation}
	}
	head := conv("decoder", 4, 2, 1, 1)
	head.Init = graph.Normal(0.01)
	side := 2*reach + 1
	displacements := make([]float32, 2*side*side)
	for i := range side * side {
		displacements[i], displacements[side*side+i] = float32(i%side-reach), float32(i/side-reach)
	}
	return pyramid{
		Graph: g,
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
		pointer: g.Const(tensor.New(tensor.WithShape(2, side*side, 1, 1), tensor.WithBacking(displacements))),
	}
}

// halve keeps the last, odd row and column, so that doubling and cropping lines the cells up again at any size.
func (p pyramid) halve(x *graph.Node) *graph.Node {
	return p.Try(nodes.AvgPool2D(x, nodes.PoolOptions{Kernel: [2]int{2, 2}, CeilMode: true}))
}

func (p pyramid) double(x *graph.Node) *graph.Node {
	return p.Try(nodes.Interpolate(x, nodes.InterpolateOptions{Method: nodes.Bilinear, Scale: [2]float64{2, 2}}))
}

// finer takes flow to the grid of like, whose cells are half as wide.
func (p pyramid) finer(flow, like *graph.Node) *graph.Node {
	return p.Try(nodes.CropLike(p.double(p.Try(nodes.Scale(flow, 2))), like))
}

// lessLocalMean is x without its mean over squares of that side.
func (p pyramid) lessLocalMean(x *graph.Node, side int) *graph.Node {
	around := nodes.PoolOptions{Kernel: [2]int{side, side}, Stride: [2]int{1, 1}, PadMode: nodes.PadSame}
	return p.Try(nodes.Sub(x, p.Try(nodes.AvgPool2D(x, around))))
}

// describe gives the features of a frame at each scale, coarsest first.
func (p pyramid) describe(frame *graph.Node, count int) (scales []*graph.Node) {
	for range count {
		detail := p.Try(nodes.Scale(p.lessLocalMean(frame, 9), 8))
		scales, frame = append(scales, p.Try(nodes.Normalise(p.features.Apply(detail), 1, 1e-4))), p.halve(frame)
	}
	slices.Reverse(scales)
	return scales
}

// refine matches a's features with b's, around the flow so far.
func (p pyramid) refine(flow, a, b *graph.Node) *graph.Node {
	flow = p.Try(nodes.StopGradient(flow))
	b = p.Try(nodes.Warp(b, flow, nodes.WarpOptions{}))
	cost := p.Try(nodes.Scale(p.Try(nodes.Correlation(a, b, nodes.CorrelationOptions{Pad: reach, MaxDisplacement: reach})), featureChannels))
	best := p.Try(nodes.Conv2D(p.Try(nodes.Softmax(p.Try(nodes.Scale(cost, sharpness)), 1)), p.pointer, nil, nodes.ConvOptions{}))
	clues := p.Try(nodes.Concat(1, cost, best, p.lessLocalMean(flow, 7), a))
	return p.Try(nodes.Add(flow, p.decoder.Apply(clues)))
}

// flows gives the flow after each scale, coarsest first, in cells of that scale.
func (p pyramid) flows(frame1, frame2 *graph.Node, count int) (flows []*graph.Node) {
	first, second := p.describe(frame1, count), p.describe(frame2, count)
	flow := p.Try(nodes.Scale(p.Try(nodes.Slice(first[0], 1, 0, 2)), 0))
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
		t = target{p.Try(nodes.Scale(p.halve(t.flow), 0.5)), p.halve(t.valid)}
		terms = append(terms, p.Try(nodes.EndPointError(flow, t.mean(p.Graph), nodes.EndPointOptions{Valid: t.valid})))
	}
	return sum(p.Graph, terms)
}

func (p pyramid) Predict(frame1, frame2 *graph.Node, s Scales) *graph.Node {
	if s.Doubled {
		return p.flows(p.double(frame1), p.double(frame2), s.Count)[s.Count-1]
	}
	return p.finer(p.flows(frame1, frame2, s.Count)[s.Count-1], frame1)
}
