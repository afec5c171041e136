package importer

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// places counts the indices in an input from the front of one of x's axes.
func (c *call) places(input int, x node, axis int) node {
	index := c.in(input)
	require(!dtypeOf(index).IsFloat(), "the indices must be integers, not %v", dtypeOf(index))
	index = cast(index, ir.Int64)
	if list, ok := c.constantInts(input); ok && (len(list) == 0 || slices.Min(list) >= 0) {
		return index
	}
	return fromFront(index, reshaped(lengthOf(x, axis)))
}

func gather(c *call) node {
	x := c.in(0)
	axis, indexRank := c.axis(x, 0), c.rankOf(c.required(1))
	if number, ok := c.number(c.inputs[1]); ok && indexRank <= 1 { // A slice costs less, and an export can trace a length through it.
		i := toInts([]float64{number})[0]
		require(-shapeOf(x)[axis] <= i && i < shapeOf(x)[axis], "axis %d of %v has no element %d", axis, shapeOf(x), i)
		part := narrow(x, axis, ints(x, i), ints(x, 1))
		if indexRank == 1 {
			return part
		}
		return squeezed(part, axis)
	}
	index := c.places(1, x, axis)
	rows := must(nodes.IndexSelect(x, flattened(index), axis))
	if indexRank == 1 {
		return rows
	}
	return reshaped(rows, lengthsOf(x, 0, axis), lengthsOf(index, 0, indexRank), lengthsOf(x, axis+1, rank(x)))
}

// croppedTo cuts x to the index's lengths on all axes but one, since ONNX lets an index be shorter there.
func croppedTo(x, index node, axis int) node {
	require(rank(x) == rank(index), "the indices %v must have as many axes as %v", shapeOf(index), shapeOf(x))
	if rank(x) == 1 {
		return x
	}
	return must(nodes.CropLike(x, index, slices.Delete(between(0, rank(x)), axis, axis+1)...))
}

func gatherElements(c *call) node {
	x := c.in(0)
	axis := c.axis(x, 0)
	index := c.places(1, x, axis)
	return must(nodes.Gather(croppedTo(x, index, axis), index, axis))
}

// checked returns places on an axis of that length, and fails any run in which one is out of range.
// Without it, such a place would be read as another row's once several axes are joined.
func checked(places, length node) node {
	return reshapedLike(must(nodes.IndexSelect(countTo(length), flattened(places), 0)), places)
}

// rowsOf turns tuples of coordinates, on the index's last axis, into rows of x with its first axes joined. The first
// few axes are a batch that x and the index share. It also returns how many of x's axes are joined.
func rowsOf(x, index node, batchAxes int) (rows node, joined int) {
	requireRank(index, batchAxes+1, ir.MaxRank)
	last := rank(index) - 1
	joined = batchAxes + shapeOf(index)[last]
	require(batchAxes >= 0 && joined > batchAxes && joined <= rank(x), "the indices %v do not fit %v", shapeOf(index), shapeOf(x))
	rows = ints(x, 0)
	for axis := range joined {
		length := lengthOf(x, axis)
		if axis < batchAxes {
			rows = add(mul(rows, length), positions(index, axis))
			continue
		}
		coordinate := slice(cast(index, ir.Int64), last, axis-batchAxes, axis-batchAxes+1)
		rows = add(mul(rows, length), checked(fromFront(coordinate, length), length))
	}
	return flattened(rows), joined
}

func gatherND(c *call) node {
	x, index := c.in(0), c.in(1)
	rows, joined := rowsOf(x, index, c.int("batch_dims", 0))
	rest := lengthsOf(x, joined, rank(x))
	picked := must(nodes.IndexSelect(reshaped(x, sizeOf(x, 0, joined), rest), rows, 0))
	return reshaped(picked, lengthsOf(index, 0, rank(index)-1), rest)
}

var scatters = map[string]func(x, index, values node, axis int) (node, error){"none": nodes.Scatter, "add": nodes.ScatterAdd}

func scatterElements(c *call) node {
	x := c.in(0)
	axis := c.axis(x, 0)
	index := c.places(1, x, axis)
	part := croppedTo(x, index, axis)
	written := must(c.choice("reduction", "none", scatters)(part, index, c.in(2), axis))
	// Beyond the index's lengths, x stays as it is.
	padded := func(y node) node { return must(nodes.PadLike(y, x, between(0, rank(x))...)) }
	return where(padded(fullLike(part, 1)), padded(written), x)
}

func scatterND(c *call) node {
	x := c.in(0)
	rows, joined := rowsOf(x, c.in(1), 0)
	width := sizeOf(x, joined, rank(x))
	matrix, updates := reshaped(x, sizeOf(x, 0, joined), width), reshaped(c.in(2), lengthOf(rows, 0), width)
	return reshapedLike(must(c.choice("reduction", "none", scatters)(matrix, unsqueezed(rows, 1), updates, 0)), x)
}
