// Package conv computes convolutions and their two gradients on channels-last images.
//
// Most are lowered to matrix products, by im2col or by Winograd's algorithm. A [lowering] turns pixels and weights into
// stacks of matrices and says which of them to multiply, and a [driver] runs those products in blocks that fit the caches.
// Three more algorithms serve shapes that make poor matrices: [narrow], [unpacked] and [depthwise].
//
// Whichever runs, an output depends on its receptive field alone. Zeros give exactly zero, and an outlier, an infinity or
// a NaN reaches only the outputs that read it; padding is never multiplied by one. screen.go and gradient_check.go say
// how that holds for Winograd's algorithm.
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

// New compiles the cheapest algorithm. The choice depends on the shapes and the instruction set, and never on timing
// or the number of cores, so that results repeat. With mayRound, im2col may multiply in bfloat16.
// Winograd's algorithm never does, because its transforms would magnify the error.
func New[T simd.Float](c ir.Conv, first, second, result Tensor, mayRound bool) Kernel[T] {
	p := newProblem(c, first, second, result)
	if p.groups > 1 && p.k == 1 && p.n == 1 {
		return depthwise[T]{p}.kernel()
	}
	plain := newDriver[T](p, newIm2col[T](p))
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

// problem is a convolution as a map from an image src to an image dst. These are the input and the output,
// except in the input's gradient, where they change places.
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

// operands is the memory of one call. In the weight's gradient, dstData is read and weight is written.
type operands[T simd.Float] struct {
	*problem
	srcData, dstData, weight, bias []T
}

// srcImage returns the channels of src that a section of the weights reads.
func (in operands[T]) srcImage(at section) image[T] {
	return newImage(in.src, in.srcData, span{at.group*in.k + at.k.lo, at.k.count})
}

// dstImage returns the channels of dst that a section of the weights reaches.
func (in operands[T]) dstImage(at section) image[T] {
	return newImage(in.dst, in.dstData, span{at.group*in.n + at.n.lo, at.n.count})
}

// epilogue returns the epilogue of those channels of dst.
func (in operands[T]) epilogue(at section) epilogue[T] {
	return epilogue[T]{in.bias, in.activation}.from(at.group*in.n + at.n.lo)
}
