package models

import (
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// lucasKanade compares two grey frames, in levels from 0 to 255, that are within a pixel or so of each other. For
// each cell of 2×2 pixels it gives eight channels: the products of the derivatives across, down and in time,
// and twice the motion that fits them best over 3×3 cells. A network takes very long to learn this precision.
//
// Every value is a plane of its own until the end, which the vector kernels serve best.
func lucasKanade(first, second nn.Value) []nn.Value {
	const (
		noise     = 1    // the squared derivative below which a cell counts as flat
		stiffness = 0.02 // holds the motion at 0 along an edge, where nothing shows it
	)
	between := nodes.PoolOptions{Kernel: [2]int{2, 2}, Stride: [2]int{1, 1}} // where four pixels meet
	// Taking the local mean away leaves the texture, and little of any change in light.
	corners := func(plane nn.Value) nn.Value {
		return detail(plane, 5).PadEdges(nodes.EdgeOptions{Margins: [4]int{1, 1, 1, 1}}).AvgPool2D(between)
	}
	rising, falling := diagonals(corners(first.Add(second)))
	x, y, t := falling.Add(rising).Mul(0.25), falling.Sub(rising).Mul(0.25), corners(second.Sub(first)).AvgPool2D(between)

	products := []nn.Value{x.Mul(x), y.Mul(y), x.Mul(y), x.Mul(t), y.Mul(t), t.Mul(t)}
	for i, product := range products {
		products[i] = product.AvgPool2D(halving)
	}
	energy := products[0].Add(products[1]).Add(products[5]).Add(noise).Mul(1.0 / 3)
	for i, product := range products {
		products[i] = product.Div(energy)
	}

	mean := func(i int) nn.Value { return products[i].AvgPool2D(around(3)) }
	xx, yy, xy, xt, yt := mean(0).Add(3*stiffness), mean(1).Add(3*stiffness), mean(2), mean(3), mean(4)
	determinant := xx.Mul(yy).Sub(xy.Mul(xy)).Mul(0.5)
	u := xy.Mul(yt).Sub(yy.Mul(xt)).Div(determinant)
	v := xy.Mul(xt).Sub(xx.Mul(yt)).Div(determinant)
	return append(products, u, v)
}

// diagonals gives the differences between the opposite corners of each pixel, from left to right.
func diagonals(corners nn.Value) (rising, falling nn.Value) {
	top, bottom := corners.Slice(2, 0, -1), corners.Slice(2, 1, nodes.End)
	topLeft, topRight := top.Slice(3, 0, -1), top.Slice(3, 1, nodes.End)
	bottomLeft, bottomRight := bottom.Slice(3, 0, -1), bottom.Slice(3, 1, nodes.End)
	return topRight.Sub(bottomLeft), bottomRight.Sub(topLeft)
}
