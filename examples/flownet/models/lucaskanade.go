package models

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// lucasKanade compares two grey frames, in levels from 0 to 255, that are within a pixel or so of each other. For
// each cell of 2×2 pixels it gives eight channels: the products of the derivatives across, down and in time,
// and twice the motion that fits them best over 3×3 cells. A network takes very long to learn this precision.
//
// Every value is a plane of its own until the end, which the vector kernels serve best.
func (b builder) lucasKanade(first, second *graph.Node) []*graph.Node {
	const (
		noise     = 1    // the squared derivative below which a cell counts as flat
		stiffness = 0.02 // holds the motion at 0 along an edge, where nothing shows it
	)
	// Taking the local mean away leaves the texture, and little of any change in light.
	corners := func(plane *graph.Node) *graph.Node { return b.between(b.extend(b.lessLocalMean(plane, 5), 1, 1)) }
	rising, falling := b.diagonals(corners(b.add(first, second)))
	x, y, t := b.scale(b.add(falling, rising), 0.25), b.scale(b.sub(falling, rising), 0.25), b.between(corners(b.sub(second, first)))

	products := []*graph.Node{b.mul(x, x), b.mul(y, y), b.mul(x, y), b.mul(x, t), b.mul(y, t), b.mul(t, t)}
	for i, product := range products {
		products[i] = b.halve(product)
	}
	energy := b.scale(b.shift(b.add(b.add(products[0], products[1]), products[5]), noise), 1.0/3)
	for i, product := range products {
		products[i] = b.div(product, energy)
	}

	around := func(i int) *graph.Node { return b.localMean(products[i], 3) }
	xx, yy, xy, xt, yt := b.shift(around(0), 3*stiffness), b.shift(around(1), 3*stiffness), around(2), around(3), around(4)
	determinant := b.scale(b.sub(b.mul(xx, yy), b.mul(xy, xy)), 0.5)
	return append(products, b.div(b.sub(b.mul(xy, yt), b.mul(yy, xt)), determinant), b.div(b.sub(b.mul(xy, xt), b.mul(xx, yt)), determinant))
}

// between gives a plane's values where four of its pixels meet.
func (b builder) between(plane *graph.Node) *graph.Node {
	return b.Try(nodes.AvgPool2D(plane, nodes.PoolOptions{Kernel: [2]int{2, 2}, Stride: [2]int{1, 1}}))
}

// diagonals gives the differences between the opposite corners of each pixel, from left to right.
func (b builder) diagonals(corners *graph.Node) (rising, falling *graph.Node) {
	ends := func(x *graph.Node, axis int) (before, after *graph.Node) {
		return b.Try(nodes.Slice(x, axis, 0, -1)), b.Try(nodes.Slice(x, axis, 1, nodes.End))
	}
	top, bottom := ends(corners, 2)
	topLeft, topRight := ends(top, 3)
	bottomLeft, bottomRight := ends(bottom, 3)
	return b.sub(topRight, bottomLeft), b.sub(bottomRight, topLeft)
}
