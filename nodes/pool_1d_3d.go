package nodes

import (
	"cmp"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// Pool1DOptions says where a pool's windows lie along a signal. Its fields mean what those of [PoolOptions] do.
type Pool1DOptions struct {
	Adaptive       int // the output's length; 1 pools the whole signal
	Kernel, Stride int
	Padding        []int // one number, or before and after
	PadMode        op.PadMode
	CeilMode       bool
	CountPadding   bool
}

// Pool3DOptions says where a pool's windows lie in a volume. Triples are depth, height and width, and the fields mean what those of [PoolOptions] do.
type Pool3DOptions struct {
	Adaptive       [3]int // the output's size; ones pool the whole volume
	Kernel, Stride [3]int
	Padding        []int // one number for each axis, or before and after for each
	PadMode        op.PadMode
	CeilMode       bool
	CountPadding   bool
}

// MaxPool1D takes the first NaN, or else the maximum, of each window of signals of shape [N, C, length].
func MaxPool1D(x *Node, o Pool1DOptions) (*Node, error) { return pool1D(x, op.MaxPool, o) }

// AvgPool1D takes the mean of each window of signals of shape [N, C, length].
func AvgPool1D(x *Node, o Pool1DOptions) (*Node, error) { return pool1D(x, op.AveragePool, o) }

// MaxPool3D takes the first NaN, or else the maximum, of each window of volumes of shape [N, C, depth, height, width].
func MaxPool3D(x *Node, o Pool3DOptions) (*Node, error) { return pool3D(x, op.MaxPool, o) }

// AvgPool3D takes the mean of each window of volumes of shape [N, C, depth, height, width].
func AvgPool3D(x *Node, o Pool3DOptions) (*Node, error) { return pool3D(x, op.AveragePool, o) }

func pool1D(x *Node, kind op.PoolKind, o Pool1DOptions) (*Node, error) {
	return poolOfRank("pool1d", 1, x, o.Padding, func(x *expr, margins []int) *expr {
		along := op.Pool{
			Kind: kind, Adaptive: o.Adaptive != 0, Kernel: [2]int{1, cmp.Or(o.Adaptive, o.Kernel)}, Stride: [2]int{1, cmp.Or(o.Stride, o.Kernel)},
			Padding: [4]int{0, 0, margins[0], margins[1]}, PadMode: o.PadMode, CeilMode: o.CeilMode, CountPadding: o.CountPadding,
		}
		return squeezed(unsqueezed(x, 2).Apply(along), 2)
	})
}

// pool3D pools each slice, and then pools in depth. In that order a tie goes to the window's first element.
func pool3D(x *Node, kind op.PoolKind, o Pool3DOptions) (*Node, error) {
	return poolOfRank("pool3d", 3, x, o.Padding, func(x *expr, margins []int) *expr {
		kernel, stride := cmp.Or(o.Adaptive, o.Kernel), cmp.Or(o.Stride, o.Kernel)
		planes := op.Pool{
			Kind: kind, Adaptive: o.Adaptive != [3]int{}, Kernel: [2]int(kernel[1:]), Stride: [2]int(stride[1:]),
			Padding: [4]int(margins[2:]), PadMode: o.PadMode, CeilMode: o.CeilMode, CountPadding: o.CountPadding,
		}
		pooled := merged(x, 1, 3).Apply(planes)

		// In depth, each channel of each volume is an image of width 1, whose channels are the pixels of a slice.
		depth := planes
		depth.Layout = NHWC
		depth.Kernel = [2]int{kernel[0], 1}
		depth.Stride = [2]int{stride[0], 1}
		depth.Padding = [4]int{margins[0], margins[1]}
		columns := reshapedTo(pooled, lengthOf(x, 0).Mul(lengthOf(x, 1)), lengthOf(x, 2), fixedLengths(1), lengthOf(pooled, 2).Mul(lengthOf(pooled, 3)))
		y := columns.Apply(depth)
		return reshapedTo(y, lengthsOf(x, 0, 2), lengthOf(y, 1), lengthsOf(pooled, 2, 4))
	})
}

// poolOfRank adds a pool over that many axes. The formula gets the padding before and after each.
func poolOfRank(name string, axes int, x *Node, padding []int, formula func(x *expr, margins []int) *expr) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if rank(x) != axes+2 {
			return graph.Failed("%s: x must have %d axes, but has shape %v", name, axes+2, x.Type.Shape)
		}
		margins := make([]int, 2*axes)
		switch len(padding) {
		case 0, 2 * axes:
			copy(margins, padding)
		case axes:
			for i := range margins {
				margins[i] = padding[i/2]
			}
		default:
			return graph.Failed("%s: Padding must have %d or %d values, but is %v", name, axes, 2*axes, padding)
		}
		y := formula(x, margins)
		if y.Err != nil {
			return graph.Failed("%s of %v: %w", name, x.Type.Shape, y.Err)
		}
		return y
	})
}
