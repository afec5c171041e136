package importer

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

func shape(c *call) node {
	x := c.in(0)
	return slice(cast(must(nodes.ShapeOf(x)), ir.Int64), 0, c.int("start", 0), c.int("end", nodes.End))
}

func size(c *call) node { return reshaped(sizeOf(c.in(0), 0, rank(c.in(0)))) }

// reshape takes a length of 0 as x's own on that axis, unless allowzero is set.
func reshape(c *call) node {
	x, copiesZeros := c.in(0), !c.flag("allowzero")
	if list, ok := c.constantInts(1); ok && (!copiesZeros || !slices.Contains(list, 0)) {
		return must(nodes.Reshape(x, list...))
	}
	wanted := c.in(1)
	requireRank(wanted, 1, 1)
	require(shapeOf(wanted)[0] <= ir.MaxRank, "a shape can have at most %d axes", ir.MaxRank)
	example, dependence := toInts(builtValue(wanted)), c.dependenceOf(wanted)
	// A length that is computed from shapes is 0 only for an empty tensor, and is then meant as it stands.
	if !copiesZeros || dependence != onElements && !slices.Contains(example, 0) {
		return reshaped(x, wanted)
	}
	lengths := make([]node, len(example))
	for axis := range lengths {
		given := element(wanted, axis)
		switch {
		case axis < rank(x) && (dependence == onElements || shapeOf(x).IsEmpty()): // A 0 may be something else in another run.
			lengths[axis] = where(given, given, lengthOf(x, axis))
		case example[axis] == 0:
			lengths[axis] = lengthOf(x, axis)
		default:
			lengths[axis] = given
		}
	}
	return reshaped(x, lengths...)
}

func flatten(c *call) node {
	x, axis := c.in(0), c.int("axis", 1)
	if axis != rank(x) {
		axis = axisOf(x, axis)
	}
	return reshaped(x, sizeOf(x, 0, axis), sizeOf(x, axis, rank(x)))
}

func squeeze(c *call) node {
	x, axes := c.in(0), c.listed("axes", 1)
	if axes == nil && rank(x) > 0 {
		for axis, isOne := range c.pin(equal(lengthsOf(x, 0, rank(x)), ints(x, 1)), "the axes of length 1") {
			if isOne != 0 {
				axes = append(axes, axis)
			}
		}
	}
	return squeezed(x, axes...)
}

func unsqueeze(c *call) node { return unsqueezed(c.in(0), c.listed("axes", 1)...) }

func transpose(c *call) node {
	order := c.ints("perm")
	if order == nil {
		order = between(0, rank(c.in(0)))
		slices.Reverse(order)
	}
	return transposed(c.in(0), order...)
}

// expand broadcasts both ways: a length of 1 in the wanted shape keeps x's.
func expand(c *call) node {
	x, wanted := c.in(0), c.in(1)
	// PyTorch writes a length that stays as -1, and then selects 1 in its place. A product does the same, and an export can trace that.
	var given, ones *value
	isMinusOne := made("Equal", bind(&given), made("Mul", both(made("ConstantOfShape"), bind(&ones)), c.near(-1)))
	if made("Where", isMinusOne, same(&ones), same(&given))(c.inputs[1]) && c.dependenceOf(wanted) == onShapes {
		signs := toInts(builtValue(c.nodeOf(given)))
		for i, n := range signs {
			signs[i] = cmp.Or(min(n, 0), 1)
		}
		if traced := mul(c.nodeOf(given), ints(x, signs...)); slices.Equal(builtValue(traced), builtValue(wanted)) {
			wanted = traced
		}
	}
	// Only the shape of the maximum is used, so it is never computed.
	return must(nodes.BroadcastLike(x, maximum(x, full(scalar(x, 0), wanted))))
}

func tile(c *call) node {
	x := c.in(0)
	require(slices.Equal(c.typeOfValue(c.required(1)).Shape, ir.Shape{rank(x)}), "it needs a count for each axis of %v", shapeOf(x))
	if counts, ok := c.constantInts(1); ok {
		return must(nodes.Tile(x, counts...))
	}
	// Each axis gets another before it, along which x is repeated. Then the two are joined.
	counts := c.in(1)
	var added []int
	var repeated []node
	for axis := range rank(x) {
		added = append(added, 2*axis)
		repeated = append(repeated, element(counts, axis), lengthOf(x, axis))
	}
	if added == nil {
		return x
	}
	return reshaped(full(unsqueezed(x, added...), concat(0, repeated...)), mul(counts, lengthsOf(x, 0, rank(x))))
}

func (c *call) blockSize() int {
	requireRank(c.in(0), 4, 4)
	side := c.int("blocksize", 0)
	require(side >= 1 && side <= op.MaxSide, "blocksize must be from 1 to %d, but is %d", op.MaxSide, side)
	return side
}

// channelsSwapped takes the channels as a matrix of that many rows, and transposes it.
func channelsSwapped(x, rows node) node {
	matrix := reshaped(x, lengthOf(x, 0), rows, div(lengthOf(x, 1), rows), lengthsOf(x, 2, 4))
	return reshapedLike(transposed(matrix, 0, 2, 1, 3, 4), x)
}

// depthToSpace is a pixel shuffle. In the mode DCR, a channel's place in the block varies slowest, not fastest.
func depthToSpace(c *call) node {
	x, side := c.in(0), c.blockSize()
	if c.choice("mode", "DCR", map[string]bool{"DCR": true, "CRD": false}) {
		x = channelsSwapped(x, ints(x, side*side))
	}
	return must(nodes.PixelShuffle(x, side))
}

func spaceToDepth(c *call) node {
	return channelsSwapped(must(nodes.PixelUnshuffle(c.in(0), c.blockSize())), lengthOf(c.in(0), 1))
}
