package importer

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

func concatenate(c *call) node { return concat(c.int("axis", 1), c.all()...) }

// numbers returns integers that older opsets give in an attribute and newer ones in an input, as a vector.
// If they are constant, it also lists them.
func (c *call) numbers(name string, input int) (vector node, list []int) {
	if c.value(input) == nil {
		require(c.has(name), "it has no %s", name)
		return ints(c.in(0), c.ints(name)...), c.ints(name)
	}
	vector = cast(c.settingNode(input), ir.Int64)
	requireRank(vector, 1, 1)
	if list, ok := c.constantInts(input); ok {
		return vector, list
	}
	return vector, nil
}

// orAll gives a list of axes its default, which is the first few in order.
func orAll(axes []int, count int) []int {
	if axes == nil {
		return between(0, min(count, ir.MaxRank))
	}
	return axes
}

func sliceAxes(c *call) node {
	x := c.in(0)
	starts, fixedStarts := c.numbers("starts", 1)
	ends, fixedEnds := c.numbers("ends", 2)
	count := shapeOf(starts)[0]
	axes, steps := orAll(c.listed("axes", 3), count), c.listed("steps", 4)
	if steps == nil {
		steps = slices.Repeat([]int{1}, len(axes))
	}
	require(shapeOf(ends)[0] == count && len(axes) == count && len(steps) == count, "its starts, ends, axes and steps must have one length")
	for i, axis := range axes {
		require(steps[i] != 0, "a step is 0")
		if fixedStarts != nil && fixedEnds != nil && steps[i] > 0 {
			x = must(nodes.SliceStep(x, axis, fixedStarts[i], fixedEnds[i], steps[i]))
		} else {
			x = sliceByNodes(x, axis, element(starts, i), element(ends, i), steps[i])
		}
	}
	return x
}

// sliceByNodes slices an axis at bounds that are read at run time.
func sliceByNodes(x node, axis int, start, end node, step int) node {
	length, zero := lengthOf(x, axis), ints(x, 0)
	resolved := func(bound node) node { return fromFront(clamped(bound, ints(x, -largest), ints(x, largest)), length) }
	if step < 0 {
		last := shifted(length, -1)
		start, end = clamped(resolved(start), zero, last), clamped(resolved(end), ints(x, -1), last)
		return must(nodes.IndexSelect(x, must(nodes.Arange(start, end, ints(x, step))), axis))
	}
	start = clamped(resolved(start), zero, length)
	x = narrow(x, axis, start, sub(clamped(resolved(end), start, length), start))
	if step == 1 {
		return x
	}
	return must(nodes.SliceStep(x, axis, 0, nodes.End, step))
}

func split(c *call) []node {
	x, count := c.in(0), len(c.outputs)
	axis := c.axis(x, 0)
	require(c.int("num_outputs", count) == count, "num_outputs differs from the number of outputs")
	if c.value(1) == nil && !c.has("split") {
		return must(nodes.Chunk(x, axis, count))
	}
	lengths, fixed := c.numbers("split", 1)
	require(shapeOf(lengths)[0] == count, "it has %d outputs for %d lengths", count, shapeOf(lengths)[0])
	if fixed != nil {
		return must(nodes.Split(x, axis, fixed...))
	}
	parts, start := make([]node, count), ints(x, 0)
	for i := range parts {
		parts[i] = narrow(x, axis, start, element(lengths, i))
		start = add(start, element(lengths, i))
	}
	return parts
}

// padMode fills the margins with a constant if it is nil. Else it maps places outside an axis of some length to places inside it.
type padMode func(places, length node) node

var padModes = map[string]padMode{
	"constant": nil,
	"edge":     func(places, length node) node { return clamped(places, ints(places, 0), shifted(length, -1)) },
	"wrap":     func(places, length node) node { return must(nodes.Remainder(places, length)) },
	"reflect": func(places, length node) node {
		period := maximum(scaled(shifted(length, -1), 2), ints(places, 1))
		phase := must(nodes.Remainder(places, period))
		return minimum(phase, sub(period, phase))
	},
}

func pad(c *call) node {
	x := c.in(0)
	margins, fixed := c.numbers("pads", 1)
	axes, source := orAll(c.listed("axes", 3), rank(x)), c.choice("mode", "constant", padModes)
	require(shapeOf(margins)[0] == 2*len(axes), "it needs two margins for each of %d axes, but has %d", len(axes), shapeOf(margins)[0])
	padded := func(x node) node {
		for i, axis := range axes {
			switch j := len(axes) + i; {
			case fixed != nil && fixed[i] == 0 && fixed[j] == 0:
			case source != nil:
				length := lengthOf(x, axis)
				places := must(nodes.Arange(negated(element(margins, i)), add(length, element(margins, j)), nil))
				x = must(nodes.IndexSelect(x, source(places, length), axis))
			case fixed != nil:
				x = padOrCrop(x, axis, fixed[i], fixed[j])
			default:
				x = must(nodes.PadBy(x, axis, element(margins, i), element(margins, j)))
			}
		}
		return x
	}
	if fill := c.padValue(); fill != nil && source == nil {
		return where(padded(fullLike(x, 1)), padded(x), fill)
	}
	return padded(x)
}

// padValue is the constant with which Pad fills, or nil if that is 0.
func (c *call) padValue() node {
	if number := c.float("value", 0); number != 0 {
		return scalar(c.in(0), number)
	}
	if c.value(2) == nil {
		return nil
	}
	if elements, ok := c.setting(c.value(2)); ok && !slices.ContainsFunc(elements, func(e float64) bool { return e != 0 }) {
		return nil
	}
	return reshaped(c.settingNode(2))
}

// padOrCrop adds zeros at each end of an axis, or cuts elements off where a margin is negative.
func padOrCrop(x node, axis, before, after int) node {
	if before > 0 || after > 0 {
		margins := make([][2]int, rank(x)-axisOf(x, axis))
		margins[0] = [2]int{max(before, 0), max(after, 0)}
		x = must(nodes.Pad(x, margins...))
	}
	switch {
	case after < 0:
		return slice(x, axis, max(-before, 0), after)
	case before < 0:
		return slice(x, axis, -before, nodes.End)
	}
	return x
}

func centreCropPad(c *call) node {
	x, lengths := c.in(0), cast(c.in(1), ir.Int64)
	for i, axis := range orAll(c.ints("axes"), rank(x)) {
		growth := sub(element(lengths, i), lengthOf(x, axis))
		before := div(growth, ints(x, 2))
		x = must(nodes.PadBy(x, axis, before, sub(growth, before)))
	}
	return x
}

func triangle(c *call) node {
	x := c.in(0)
	requireRank(x, 2, ir.MaxRank)
	diagonal, column := plus(positions(x, -2), c.settingNode(1)), positions(x, -1)
	if c.int("upper", 1) != 0 {
		return where(atLeast(column, diagonal), x, scalar(x, 0))
	}
	return where(atLeast(diagonal, column), x, scalar(x, 0))
}

func reverseSequence(c *call) node {
	x := c.in(0)
	return reversedUpTo(x, c.in(1), axisOf(x, c.int("time_axis", 0)), axisOf(x, c.int("batch_axis", 1)))
}

// reversedUpTo reverses the start of each sequence of a batch, up to its own length.
func reversedUpTo(x, lengths node, timeAxis, batchAxis int) node {
	times, ends := positions(x, timeAxis), onAxis(cast(lengths, ir.Int64), batchAxis, rank(x))
	return must(nodes.Gather(x, where(greater(ends, times), shifted(sub(ends, times), -1), times), timeAxis))
}
