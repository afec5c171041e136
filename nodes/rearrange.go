package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Tile repeats the whole of x along each axis. The last count belongs to the last axis, and counts beyond x's rank add axes in front.
func Tile(x *Node, counts ...int) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if len(counts) > ir.MaxRank || slices.ContainsFunc(counts, func(n int) bool { return n < 0 || n > ir.MaxLength }) {
			return graph.Failed("tile: needs at most %d counts, each from 0 to 2^31-1, not %v", ir.MaxRank, counts)
		}
		for x.Err == nil && rank(x) < len(counts) {
			x = unsqueezed(x, 0)
		}
		// Each repeated axis gets another before it, along which x is broadcast. Then the two are joined again.
		var added []int
		var repeated, tiled []*expr
		for axis, count := range ir.Shape(counts).Raised(max(rank(x), len(counts))) {
			length := lengthOf(x, axis)
			if count != 1 {
				added = append(added, len(repeated))
				repeated = append(repeated, fixedLengths(count))
			}
			repeated = append(repeated, length)
			tiled = append(tiled, length.Mul(fixedLengths(count)))
		}
		if added == nil {
			return unsqueezed(x)
		}
		return reshapedTo(unsqueezed(x, added...).Apply(op.Broadcast{}, listOf(repeated...)), tiled...)
	})
}

// Flip reverses the order of x's elements along each of the axes.
func Flip(x *Node, axes ...int) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		isFlipped := make([]bool, rank(x))
		for _, listed := range axes {
			axis, err := op.Axis(listed, rank(x))
			if err != nil || isFlipped[axis] {
				return graph.Failed("flip: %v must list axes of %v, each once", axes, x.Type.Shape)
			}
			isFlipped[axis] = true
		}
		y := unsqueezed(x)
		for first := 0; first < len(isFlipped); first++ {
			if !isFlipped[first] {
				continue
			}
			// Neighbouring axes are reversed together, as one, while the index for that stays small.
			end := first + 1
			for end < len(isFlipped) && isFlipped[end] && x.Type.Shape[first:end+1].Size() <= 1<<16 {
				end++
			}
			y = merged(y, first, end)
			places := countBetween(lengthOf(y, first).Shift(-1), fixedLengths(-1), -1)
			y = selected(y, first, places).Apply(op.Reshape{}, x.Shape())
			first = end - 1
		}
		return y
	})
}

// Roll moves x's elements along an axis by shift places. Those that leave one end come back at the other.
func Roll(x *Node, axis, shift int) (*Node, error) {
	if err := inRange("roll: shift", float64(shift), -ir.MaxLength, ir.MaxLength); err != nil {
		return nil, err
	}
	return alongAxis("roll", x, axis, func(x *expr, axis int) *expr {
		length := lengthOf(x, axis)
		first := modulo(fixedLengths(-shift), length)
		return selected(x, axis, listOf(countBetween(first, length, 1), countTo(first)))
	})
}

// modulo is the remainder of integers, from 0 up to the period. A period of 0 gives 0.
func modulo(x, period *expr) *expr {
	period = period.Zip(ir.Max, period.Scalar(1))
	remainder := func(x *expr) *expr { return x.Sub(x.Div(period).Mul(period)) }
	return remainder(remainder(x).Add(period))
}

// ReflectPad extends x by mirroring it about its first and last elements, as often as it takes. The margins are those of [Pad].
func ReflectPad(x *Node, margins ...[2]int) (*Node, error) {
	return padFromInside("reflect_pad", x, margins, func(places, length *expr) *expr {
		period := length.Shift(-1).Scale(2)
		phase := modulo(places, period)
		return phase.Zip(ir.Min, period.Sub(phase))
	})
}

// ReplicatePad extends x by repeating its first and last elements. The margins are those of [Pad].
func ReplicatePad(x *Node, margins ...[2]int) (*Node, error) {
	return padFromInside("replicate_pad", x, margins, func(places, length *expr) *expr {
		return places.Zip(ir.Max, places.Scalar(0)).Zip(ir.Min, length.Shift(-1))
	})
}

// CircularPad extends each end of x with the elements at the other. The margins are those of [Pad].
func CircularPad(x *Node, margins ...[2]int) (*Node, error) {
	return padFromInside("circular_pad", x, margins, modulo)
}

// padFromInside pads x with its own elements. source maps places outside an axis of some length to places inside it.
func padFromInside(name string, x *Node, margins [][2]int, source func(places, length *expr) *expr) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		first := rank(x) - len(margins)
		if first < 0 {
			return graph.Failed("%s: %d margins are too many for shape %v", name, len(margins), x.Type.Shape)
		}
		y := unsqueezed(x)
		for i, margin := range margins {
			if min(margin[0], margin[1]) < 0 || max(margin[0], margin[1]) > op.MaxSide {
				return graph.Failed("%s: a margin must be from 0 to %d, but is %v", name, op.MaxSide, margin)
			}
			if margin == [2]int{} {
				continue
			}
			length := lengthOf(x, first+i)
			length = required(length, length, length.Zip(ir.Max, fixedLengths(1)), name, "an axis has length %d, but needs at least %d")
			before := source(countBetween(fixedLengths(-margin[0]), fixedLengths(0), 1), length)
			after := source(countTo(fixedLengths(margin[1])).Add(length), length)
			y = selected(y, first+i, listOf(before, countTo(length), after))
		}
		return y
	})
}

// manyChannels is the least for which a pixel shuffle keeps its larger images channels-last. Its transposition then
// has long rows on both sides, and a convolution on that side needs none of its own. The result is the same either way.
const manyChannels = 8

// PixelShuffle turns NCHW images of shape [N, C*factor², H, W] into [N, C, H*factor, W*factor], as PyTorch's pixel_shuffle does.
func PixelShuffle(x *Node, factor int) (*Node, error) {
	return shuffle("pixel_shuffle", x, factor, func(x, side *expr) *expr {
		channels, cells := lengthOf(x, 1), factor*factor
		x = required(x, channels, roundedDown(channels, cells), "pixel_shuffle", "the factor's square must divide the channels, which are %d and not %d")
		channels = channels.Div(fixedLengths(cells))
		blocks, size := regrouped(x, 1, 2, channels, side, side), lengthsOf(x, 2, 4).Mul(side)
		if blocks.Err == nil && blocks.Type.Shape[1] >= manyChannels {
			return transposed(reshapedTo(transposed(blocks, 0, 4, 2, 5, 3, 1), lengthOf(x, 0), size, channels), ir.ToNCHW.Order...)
		}
		return reshapedTo(transposed(blocks, 0, 1, 4, 2, 5, 3), lengthOf(x, 0), channels, size)
	})
}

// PixelUnshuffle is the inverse of [PixelShuffle].
func PixelUnshuffle(x *Node, factor int) (*Node, error) {
	return shuffle("pixel_unshuffle", x, factor, func(x, side *expr) *expr {
		size := lengthsOf(x, 2, 4)
		x = required(x, size, roundedDown(size, factor), "pixel_unshuffle", "the factor must divide the size, which is %v and not %v")
		height, width := lengthOf(x, 2).Div(side), lengthOf(x, 3).Div(side)
		blocks := transposed(regrouped(x, 2, 4, height, side, width, side), 0, 1, 3, 5, 2, 4)
		if x.Err == nil && x.Type.Shape[1] >= manyChannels {
			blocks = transposed(regrouped(transposed(x, ir.ToNHWC.Order...), 1, 3, height, side, width, side), 0, 5, 2, 4, 1, 3)
		}
		return reshapedTo(blocks, lengthOf(x, 0), lengthOf(x, 1).Mul(side).Mul(side), height, width)
	})
}

// shuffle checks the arguments of a pixel shuffle. The formula gets the factor as a length.
func shuffle(name string, x *Node, factor int, formula func(x, side *expr) *expr) (*Node, error) {
	if err := inRange(name+": the factor", float64(factor), 1, 1<<15); err != nil {
		return nil, err
	}
	return build1(x, func(x *expr) *expr {
		if rank(x) != 4 {
			return graph.Failed("%s: x must have 4 axes (NCHW), but has shape %v", name, x.Type.Shape)
		}
		return formula(x, fixedLengths(factor))
	})
}

// Tril keeps the lower triangle of the matrices on the last two axes, where column - row <= diagonal, and sets the rest to 0.
func Tril(x *Node, diagonal int) (*Node, error) { return triangle("tril", x, diagonal, -1) }

// Triu keeps the upper triangle of the matrices on the last two axes, where column - row >= diagonal, and sets the rest to 0.
func Triu(x *Node, diagonal int) (*Node, error) { return triangle("triu", x, diagonal, 1) }

func triangle(name string, x *Node, diagonal int, side float64) (*Node, error) {
	if err := inRange(name+": the diagonal", float64(diagonal), -op.MaxSide, op.MaxSide); err != nil {
		return nil, err
	}
	return build1(x, func(x *expr) *expr {
		if rank(x) < 2 {
			return graph.Failed("%s: needs at least 2 axes, but x has shape %v", name, x.Type.Shape)
		}
		rows, cols, dtype := lengthOf(x, rank(x)-2), lengthOf(x, rank(x)-1), x.Type.DType
		if dtype.IsFloat() {
			return x.Gate(triangleControl(rows, cols, diagonal, side, dtype))
		}
		control := triangleControl(rows, cols, diagonal, side, ir.Float32)
		return x.Mul(control.Zip(ir.Greater, control.Scalar(0)).Cast(dtype))
	})
}

// triangleControl is a matrix that is positive on a diagonal and on one side of it, and else negative. The side is 1 for above, and -1 for below.
func triangleControl(rows, cols *expr, diagonal int, side float64, dtype ir.DType) *expr {
	row := unsqueezed(countTo(rows).Cast(dtype), 1).Scale(side)
	col := countTo(cols).Cast(dtype).Shift(float64(-diagonal)).Scale(side).Shift(0.5)
	return col.Sub(row)
}
