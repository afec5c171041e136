// Package conv computes convolutions and their two gradients on channels-last images.
//
// Each is a sum of matrix products. A scheme, direct or Winograd's, cuts the
// images into rows and says which planes of them meet which planes of weights;
// the drivers run those products in blocks that fit the caches.
package conv

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// Kernel runs a convolution on the primitive's operands. bias and done may be nil.
// A block that done is given has a row for each of some pixels, or is one row of the weight's gradient.
type Kernel[T simd.Float] func(t *team.Team, result, first, second, bias []T, done team.BlockFunc)

// Tensor is the shape of an operand or of the result.
type Tensor struct {
	Shape ir.Shape
	// PixelStride is the distance between an image's pixels, if they are some of the channels of a wider image. Zero means dense.
	PixelStride int
}

// Compile is [New] for dense tensors.
func Compile[T simd.Float](c ir.Conv, first, second, result ir.Shape, mayRound bool) func(t *team.Team, result, first, second, bias []T) {
	run := New[T](c, Tensor{Shape: first}, Tensor{Shape: second}, Tensor{Shape: result}, mayRound)
	return func(t *team.Team, result, first, second, bias []T) { run(t, result, first, second, bias, nil) }
}

// New picks the cheapest algorithm. The choice rests on shapes and on the
// instruction set, never on timing or on the number of cores, so runs repeat. With mayRound the direct one
// may multiply in bfloat16; Winograd's transforms would magnify that error.
func New[T simd.Float](c ir.Conv, first, second, result Tensor, mayRound bool) Kernel[T] {
	p := newProblem(c, first, second, result)
	if p.groups > 1 && p.k == 1 && p.n == 1 {
		return depthwise[T]{p}.kernel()
	}
	plain := newDriver[T](p, newDirect[T](p))
	plain.rounded = mayRound && min(plain.plan.rows, plain.plan.depth*p.k, p.n) >= simd.WorthRounding
	algorithms := []algorithm[T]{plain}
	if tiled, ok := newTiled[T](p); ok {
		algorithms = append(algorithms, newDriver[T](p, tiled))
	}
	if fewChannels, ok := newNarrow[T](p); ok {
		algorithms = append(algorithms, fewChannels)
	}
	if fewPixels, ok := newUnpacked[T](p); ok {
		algorithms = append(algorithms, fewPixels)
	}
	return slices.MinFunc(algorithms, func(a, b algorithm[T]) int { return cmp.Compare(a.Cost(), b.Cost()) }).kernel()
}

// algorithm is one way to solve a problem. Its cost is in cycles, for one group.
type algorithm[T simd.Float] interface {
	Cost() float64
	kernel() Kernel[T]
}

// problem is a convolution as a map from src to dst. For the input's gradient
// that runs from output to input; otherwise, from input to output.
type problem struct {
	find       ir.ConvRole
	src, dst   ir.Images // C is the distance between pixels, which may be more than their channels
	axes       [2]axis
	groups     int
	k, n       int // a group's channels in src and in dst
	taps       int
	tapsAcross int
	activation *ir.Gate
}

func newProblem(c ir.Conv, first, second, result Tensor) *problem {
	dst, weight := result, second.Shape
	if c.Find == ir.ConvWeight {
		dst, weight = second, result.Shape
	}
	p := &problem{
		find: c.Find, src: ir.NHWC.Images(first.Shape), dst: ir.NHWC.Images(dst.Shape), groups: c.Groups,
		taps: weight[2] * weight[3], tapsAcross: weight[3], activation: c.Activation,
	}
	p.k, p.n = p.src.C/c.Groups, p.dst.C/c.Groups
	p.src.C = max(p.src.C, first.PixelStride)
	p.dst.C = max(p.dst.C, dst.PixelStride)
	for i := range p.axes {
		p.axes[i] = newAxis(c, i, weight[2+i], p.dst.Size()[i])
	}
	return p
}

// span is the items from lo up to lo+count.
type span struct{ lo, count int }

// piece returns piece i of a length that is cut into pieces of a given size.
func piece(i, size, length int) span { return span{i * size, min(size, length-i*size)} }

// evenPieces gives the size, a multiple of unit, that cuts a length evenly into pieces of at most about limit.
func evenPieces(length, limit, unit int) int {
	size := team.CeilDiv(length, team.CeilDiv(length, limit))
	return min(team.CeilDiv(size, unit)*unit, length)
}
