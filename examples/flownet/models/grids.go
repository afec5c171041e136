package models

import (
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// How the coarse-to-fine models go from one scale to the next. Halving keeps the last,
// odd row and column, so that doubling and cropping lines the cells up again at any size.
var (
	halving  = nodes.PoolOptions{Kernel: [2]int{2, 2}, CeilMode: true}
	doubling = nodes.InterpolateOptions{Method: nodes.Bilinear, Scale: [2]float64{2, 2}}
)

// finer takes flow to the grid of like, whose cells are half as wide.
func finer(flow, like nn.Value) nn.Value { return flow.Mul(2).Interpolate(doubling).CropLike(like) }

// still is no motion, on the grid of like.
func still(like nn.Value) nn.Value { return like.NewFull(0, like.Size(0), 2, like.Shape()[2:]) }

// around is the window of a pool that covers a square around each pixel.
func around(side int) nodes.PoolOptions {
	return nodes.PoolOptions{Kernel: [2]int{side, side}, Stride: [2]int{1, 1}, PadMode: nodes.PadSame}
}

// detail is x less its mean over squares of that side.
func detail(x nn.Value, side int) nn.Value { return x.Sub(x.AvgPool2D(around(side))) }
