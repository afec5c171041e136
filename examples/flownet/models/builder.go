package models

import (
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// builder writes formulas on images briefly. Errors wait in the graph, as [graph.Graph.Try] says.
type builder struct{ *graph.Graph }

func (b builder) add(x, y *graph.Node) *graph.Node { return b.Try(nodes.Add(x, y)) }

func (b builder) sub(x, y *graph.Node) *graph.Node { return b.Try(nodes.Sub(x, y)) }

func (b builder) mul(x, y *graph.Node) *graph.Node { return b.Try(nodes.Mul(x, y)) }

func (b builder) div(x, y *graph.Node) *graph.Node { return b.Try(nodes.Div(x, y)) }

func (b builder) scale(x *graph.Node, by float64) *graph.Node { return b.Try(nodes.Scale(x, by)) }

func (b builder) shift(x *graph.Node, by float64) *graph.Node { return b.Try(nodes.Shift(x, by)) }

func (b builder) concat(parts ...*graph.Node) *graph.Node { return b.Try(nodes.Concat(1, parts...)) }

func (b builder) channels(x *graph.Node, start, count int) *graph.Node {
	return b.Try(nodes.Slice(x, 1, start, start+count))
}

func (b builder) constant(values []float32, shape ...int) *graph.Node {
	return b.Const(tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values)))
}

// project mixes channels by a fixed matrix, of shape [outputs, inputs, 1, 1].
func (b builder) project(x, matrix *graph.Node) *graph.Node {
	return b.Try(nodes.Conv2D(x, matrix, nil, nodes.ConvOptions{}))
}

// extend repeats the edge pixels, before and after each axis.
func (b builder) extend(x *graph.Node, before, after int) *graph.Node {
	return b.Try(nodes.PadEdges(x, nodes.EdgeOptions{Margins: [4]int{before, after, before, after}}))
}

// halve keeps the last, odd row and column, so that doubling and cropping lines the cells up again at any size.
func (b builder) halve(x *graph.Node) *graph.Node {
	return b.Try(nodes.AvgPool2D(x, nodes.PoolOptions{Kernel: [2]int{2, 2}, CeilMode: true}))
}

func (b builder) double(x *graph.Node) *graph.Node {
	return b.Try(nodes.Interpolate(x, nodes.InterpolateOptions{Method: nodes.Bilinear, Scale: [2]float64{2, 2}}))
}

// finer takes flow to the grid of like, whose cells are half as wide.
func (b builder) finer(flow, like *graph.Node) *graph.Node {
	return b.Try(nodes.CropLike(b.double(b.scale(flow, 2)), like))
}

// still is no motion, on the grid of like.
func (b builder) still(like *graph.Node) *graph.Node { return b.scale(b.channels(like, 0, 2), 0) }

// localMean averages over squares of that side.
func (b builder) localMean(x *graph.Node, side int) *graph.Node {
	return b.Try(nodes.AvgPool2D(x, nodes.PoolOptions{Kernel: [2]int{side, side}, Stride: [2]int{1, 1}, PadMode: nodes.PadSame}))
}

func (b builder) lessLocalMean(x *graph.Node, side int) *graph.Node {
	return b.sub(x, b.localMean(x, side))
}
