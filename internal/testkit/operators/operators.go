// Package operators lists a use of each operator in docs/more-operators.md, for the tests of gradients, of fed shapes and of the export.
package operators

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
)

// Case builds on x, of shape [2, 4, 6, 6].
type Case struct {
	Free   string // a letter of "nchw" for each of x's axes that may have any length
	Smooth bool   // it has no kink at 0, at ±1 or at a tie, and multiplies nothing by a mask's zeros
	Build  func(m Maker, x *Node) (*Node, error)
}

// Maker makes a case's other nodes.
type Maker struct{ *graph.Graph }

func (m Maker) weight(like *Node, shape ...int) *Node {
	return m.Param(m.FreshName("weight"), graph.Normal(1), like.Dtype(), shape...)
}

func (m Maker) length(x *Node, axis int) *Node { return m.Try(Length(x, axis)) }

// pair is two of x's channels, however many it has.
func (m Maker) pair(x *Node) *Node {
	return m.Try(IndexSelect(x, m.Const(testkit.Tensor([]int32{0, 1}, 2)), 1))
}

// places is an index with some places twice, laid along axis 1.
func (m Maker) places() *Node { return m.Const(testkit.Tensor([]int32{2, 0, 2}, 1, 3, 1, 1)) }

// joined checks all the parts at once: it joins them in another order.
func joined(axis int) func([]*Node, error) (*Node, error) {
	return func(parts []*Node, err error) (*Node, error) {
		if err != nil {
			return nil, err
		}
		return Concat(axis, append(parts[1:], parts[0])...)
	}
}

// signals sees images as a batch of signals, and volumes sees them as volumes with two channels.
func (m Maker) signals(x *Node) *Node { return m.Try(Sum(x, ReduceOptions{Axes: []int{2}})) }
func (m Maker) volumes(x *Node) *Node { return m.Try(Stack(1, x, m.Try(Sin(x)))) }

func of(free string, smooth bool, f func(x *Node) (*Node, error)) Case {
	return Case{free, smooth, func(_ Maker, x *Node) (*Node, error) { return f(x) }}
}

// Cases holds them by name.
var Cases = map[string]Case{
	"Split":  of("nchw", true, func(x *Node) (*Node, error) { return joined(1)(Split(x, 1, 1, -1, 2)) }),
	"Split=": of("nhw", true, func(x *Node) (*Node, error) { return joined(1)(Split(x, 1, 1, 3)) }),
	"Chunk":  of("nchw", true, func(x *Node) (*Node, error) { return joined(-1)(Chunk(x, -1, 4)) }),
	"Unbind": of("nhw", true, func(x *Node) (*Node, error) { return joined(2)(Unbind(x, 1)) }),
	"Narrow": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Narrow(x, 1, m.Try(Scale(m.length(x, 0), -1)), m.length(x, 0))
	}},
	"PadBy": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return PadBy(x, 2, m.length(x, 0), m.Const(testkit.Tensor([]int32{-1}, 1)))
	}},
	"Resize": {"", true, func(m Maker, x *Node) (*Node, error) {
		return Resize(x, 1, ResizeOptions{Scale: m.Const(testkit.Tensor([]float32{0.8}, 1)), Antialias: true})
	}},
	"Stack":   {"nchw", true, func(m Maker, x *Node) (*Node, error) { return Stack(-2, x, m.Try(Exp(x))) }},
	"Tile":    of("nchw", true, func(x *Node) (*Node, error) { return Tile(x, 2, 1, 1, 1, 2) }),
	"Flip":    of("nchw", true, func(x *Node) (*Node, error) { return Flip(x, 0, 2, -1) }),
	"Roll":    of("nchw", true, func(x *Node) (*Node, error) { return Roll(x, -1, 7) }),
	"Roll-":   of("nchw", true, func(x *Node) (*Node, error) { return Roll(x, 2, -6) }),
	"Reflect": of("nchw", true, func(x *Node) (*Node, error) { return ReflectPad(x, [2]int{1, 0}, [2]int{}, [2]int{2, 7}) }),
	"Repeat":  of("nchw", true, func(x *Node) (*Node, error) { return ReplicatePad(x, [2]int{1, 2}) }),
	"Wrap":    of("nchw", true, func(x *Node) (*Node, error) { return CircularPad(x, [2]int{3, 0}, [2]int{0, 1}) }),
	"Tril":    of("nchw", true, func(x *Node) (*Node, error) { return Tril(x, -1) }),
	"Triu":    of("nchw", true, func(x *Node) (*Node, error) { return Triu(x, 1) }),
	"PixelShuffle": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return PixelShuffle(m.Try(Concat(1, x, x, m.Try(Neg(x)), m.Try(Sin(x)))), 2)
	}},
	"PixelUnshuffle": {"nchw", true, func(m Maker, x *Node) (*Node, error) { return PixelUnshuffle(m.Try(Tile(x, 2, 2)), 2) }},
	"Unfold":         of("nchw", true, func(x *Node) (*Node, error) { return Unfold(x, patches) }),
	"Unfold/tiles": of("nchw", true, func(x *Node) (*Node, error) {
		return Unfold(x, PatchOptions{Kernel: [2]int{2, 2}, Stride: [2]int{2, 2}})
	}),
	"Fold": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Fold(m.Try(Sin(m.Try(Unfold(x, patches)))), FoldOptions{PatchOptions: patches, Like: x})
	}},

	"Arange": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		stop := m.Try(Cast(m.Try(Scale(m.length(x, 3), 2)), x.Dtype()))
		return Mul(x, m.Try(Arange(m.Const(testkit.Tensor([]int32{1})), stop, m.Const(testkit.Tensor([]int32{2})))))
	}},
	"Full": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Full(m.Try(Mean(x, ReduceOptions{})), m.length(x, 3), m.Try(Slice(m.Try(ShapeOf(x)), 0, 0, 2)))
	}},
	"OneHot": {"nchw", false, func(m Maker, x *Node) (*Node, error) {
		class := m.Try(Cast(m.Try(Greater(x, m.Try(FullLike(x, 0.25)))), tensor.Int32))
		return Mul(m.Try(OneHot(class, 3, x.Dtype())), m.Try(Unsqueeze(x, -1)))
	}},
	"Scatter": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Scatter(x, m.places(), m.Try(Exp(m.Try(Slice(x, 1, 0, 3)))), 1)
	}},
	"ScatterAdd": {"nchw", true, func(m Maker, x *Node) (*Node, error) { return ScatterAdd(x, m.places(), m.weight(x, 3, 1, 1), 1) }},

	"CumSum":    of("nchw", true, func(x *Node) (*Node, error) { return CumSum(x, 2) }),
	"Variance":  of("nchw", true, func(x *Node) (*Node, error) { return Variance(x, VarianceOptions{Axes: []int{1, -1}}) }),
	"Std":       of("nchw", true, func(x *Node) (*Node, error) { return Std(x, VarianceOptions{Axes: []int{3}, Biased: true}) }),
	"LogSumExp": of("nchw", true, func(x *Node) (*Node, error) { return LogSumExp(x, ReduceOptions{Axes: []int{1}}) }),
	"TopK": of("nchw", false, func(x *Node) (values *Node, err error) {
		values, _, err = TopK(x, 1, TopKOptions{K: 2})
		return values, err
	}),
	"Sort": of("nchw", false, func(x *Node) (values *Node, err error) {
		values, _, err = Sort(x, -1)
		return values, err
	}),
	"Einsum": {"nchw", true, func(m Maker, x *Node) (*Node, error) { return Einsum("nchw,ndhw,...v->vdnc", x, x, m.weight(x, 2, 3)) }},
	"Einsum/diagonal": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Einsum("...ii", m.Try(Einsum("...ij,...kj", x, x)))
	}},

	"Attention": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Attention(x, m.Try(Sin(x)), m.Try(Concat(3, x, x)), AttentionOptions{})
	}},
	"Attention/causal": {"nchw", false, func(m Maker, x *Node) (*Node, error) {
		return Attention(x, m.Try(Sin(x)), m.Try(Concat(3, x, x)), AttentionOptions{Causal: true})
	}},
	"Attention/masked": {"nchw", false, func(m Maker, x *Node) (*Node, error) {
		// Each query sees the earlier keys only, so the first sees none.
		mask := m.Try(Tril(m.Try(Full(m.Const(testkit.Tensor([]int32{1})), m.length(x, 2), m.length(x, 2))), -1))
		return Attention(x, m.Try(Sin(x)), x, AttentionOptions{Mask: mask, Scale: 0.3})
	}},
	"Attention/biased": {"nchw", false, func(m Maker, x *Node) (*Node, error) {
		return Attention(x, x, x, AttentionOptions{Mask: m.Try(Mean(x, ReduceOptions{Axes: []int{0, 1, 3}})), Causal: true})
	}},
	"InstanceNorm": {"nhw", true, func(m Maker, x *Node) (*Node, error) {
		return InstanceNorm(x, NormOptions{Weight: m.weight(x, 4), Bias: m.weight(x, 4), Epsilon: 0.1})
	}},
	"RMSNorm": of("nchw", true, func(x *Node) (*Node, error) { return RMSNorm(x, 2, NormOptions{Epsilon: 0.1}) }),

	"ELU":         of("nchw", false, func(x *Node) (*Node, error) { return ELU(x, 0.7) }),
	"CELU":        of("nchw", false, func(x *Node) (*Node, error) { return CELU(x, 0.7) }),
	"HardTanh":    of("nchw", false, func(x *Node) (*Node, error) { return HardTanh(x, -1, 0.5) }),
	"SELU":        of("nchw", false, SELU),
	"ReLU6":       {"nchw", false, func(m Maker, x *Node) (*Node, error) { return ReLU6(m.Try(Scale(x, 6))) }},
	"HardSigmoid": {"nchw", false, func(m Maker, x *Node) (*Node, error) { return HardSigmoid(m.Try(Scale(x, 3))) }},
	"HardSwish":   {"nchw", false, func(m Maker, x *Node) (*Node, error) { return HardSwish(m.Try(Scale(x, 3))) }},
	"Softsign":    of("nchw", false, Softsign),
	"Mish":        of("nchw", true, Mish),
	"GELUTanh":    of("nchw", true, GELUTanh),
	"LogSigmoid":  of("nchw", true, LogSigmoid),
	"PReLU":       {"nhw", false, func(m Maker, x *Node) (*Node, error) { return PReLU(x, m.weight(x, 4)) }},
	"GLU":         {"nchw", true, func(m Maker, x *Node) (*Node, error) { return GLU(m.Try(Concat(2, x, m.Try(Cos(x)))), 2) }},

	"Conv1D": {"nhw", true, func(m Maker, x *Node) (*Node, error) {
		return Conv1D(m.signals(x), m.weight(x, 2, 2, 3), m.weight(x, 2), Conv1DOptions{Stride: 2, Padding: 2, Dilation: 2, Groups: 2})
	}},
	"ConvTranspose1D": {"nhw", true, func(m Maker, x *Node) (*Node, error) {
		return ConvTranspose1D(m.signals(x), m.weight(x, 4, 2, 3), nil, Conv1DOptions{Stride: 2, Padding: 1, OutputPadding: 1})
	}},
	"Conv3D": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return Conv3D(m.volumes(x), m.weight(x, 2, 1, 3, 2, 2), m.weight(x, 2), Conv3DOptions{Stride: [3]int{2, 1, 2}, Padding: [3]int{1, 0, 1}, Groups: 2})
	}},
	"ConvTranspose3D": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		o := Conv3DOptions{Stride: [3]int{2, 1, 1}, Padding: [3]int{1, 0, 0}, OutputPadding: [3]int{1, 0, 0}}
		return ConvTranspose3D(m.volumes(x), m.weight(x, 2, 1, 3, 1, 2), m.weight(x, 1), o)
	}},
	"MaxPool1D": {"nchw", false, func(m Maker, x *Node) (*Node, error) {
		return MaxPool1D(m.signals(x), Pool1DOptions{Kernel: 3, Stride: 2})
	}},
	"AvgPool1D": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return AvgPool1D(m.signals(x), Pool1DOptions{Kernel: 3, Padding: []int{1}})
	}},
	"MaxPool3D": {"nchw", false, func(m Maker, x *Node) (*Node, error) {
		return MaxPool3D(m.volumes(x), Pool3DOptions{Kernel: [3]int{2, 2, 3}})
	}},
	"AvgPool3D": {"nchw", true, func(m Maker, x *Node) (*Node, error) {
		return AvgPool3D(m.volumes(x), Pool3DOptions{Kernel: [3]int{3, 2, 2}, Padding: []int{1, 0, 1}})
	}},
}

var patches = PatchOptions{Kernel: [2]int{2, 3}, Stride: [2]int{2, 1}, Padding: [2]int{1, 2}, Dilation: [2]int{1, 2}}

func init() {
	for _, xMajor := range []bool{false, true} {
		Cases[fmt.Sprint("WindowCorrelation/", xMajor)] = Case{"nhw", false, func(m Maker, x *Node) (*Node, error) {
			pooled := m.Try(AvgPool2D(m.Try(Sin(x)), PoolOptions{Kernel: [2]int{2, 2}}))
			centres := m.Try(Scale(m.Try(Add(m.Try(PixelGrid(x)), m.pair(x))), 0.5))
			return WindowCorrelation(x, pooled, centres, WindowCorrelationOptions{Radius: 1, XMajor: xMajor})
		}}
	}
	for mode := range ir.SampleBicubic + 1 {
		for padding := range ir.OutsideReflection + 1 {
			o := GridSampleOptions{Mode: mode, Padding: padding, AlignCorners: (int(mode)+int(padding))%2 == 0}
			Cases[fmt.Sprintf("GridSample/%v", o)] = Case{"nchw", false, func(m Maker, x *Node) (*Node, error) {
				return GridSample(x, m.Try(Transpose(m.pair(x), 0, 3, 2, 1)), o)
			}}
		}
	}
}
