package conformance

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
)

// Args is the attribute "args": the arguments of the operators that benchmarks/peer/tensor_ops.py takes from PyTorch as they are.
type Args struct {
	Dim, Count, K, Shift, Factor, Diagonal, Classes, Radius int
	Dims, Sizes                                             []int
	Keepdim, Biased, Smallest, Causal                       bool
	XMajor                                                  bool `json:"x_major"`
	Alpha, Lo, Hi, Scale, Start, Step                       float64

	Mode, Outside, Equation string
	AlignCorners            bool `json:"align_corners"`
	Margins                 [][2]int

	// A pair, or an attribute of one axis, fills the first places of a triple.
	Kernel, Stride, Padding, Dilation, Size [3]int
	OutputPadding                           [3]int `json:"output_padding"`
	Groups                                  int
	CeilMode                                bool `json:"ceil_mode"`
	CountPadding                            bool `json:"count_padding"`
}

// use is one use of such an operator.
type use struct {
	*graph.Graph
	Args
	in, out Nodes
	x       *Node
}

var (
	sampleModes    = map[string]ir.SampleMode{"bilinear": SampleBilinear, "nearest": SampleNearest, "bicubic": SampleBicubic}
	samplePaddings = map[string]ir.SamplePadding{"zeros": OutsideZeros, "border": OutsideBorder, "reflection": OutsideReflection}
	paddings       = map[string]func(*Node, ...[2]int) (*Node, error){"reflect": ReflectPad, "replicate": ReplicatePad, "circular": CircularPad}
)

// tensorOperators builds the output y of each.
var tensorOperators = map[string]func(u use) (*Node, error){
	"window_correlation": use.windowCorrelation,
	"grid_sample": func(u use) (*Node, error) {
		o := GridSampleOptions{Mode: lookUp(u.Graph, sampleModes, u.Mode), Padding: lookUp(u.Graph, samplePaddings, u.Outside), AlignCorners: u.AlignCorners}
		return GridSample(u.x, u.in["grid"], o)
	},

	"split":           func(u use) (*Node, error) { return u.rejoined(Split(u.x, u.Dim, u.Sizes...)) },
	"chunk":           func(u use) (*Node, error) { return u.rejoined(Chunk(u.x, u.Dim, u.Count)) },
	"unbind":          func(u use) (*Node, error) { return u.restacked(Unbind(u.x, u.Dim)) },
	"stack":           func(u use) (*Node, error) { return Stack(u.Dim, u.x, u.in["other"]) },
	"tile":            func(u use) (*Node, error) { return Tile(u.x, u.Sizes...) },
	"flip":            func(u use) (*Node, error) { return Flip(u.x, u.Dims...) },
	"roll":            func(u use) (*Node, error) { return Roll(u.x, u.Dim, u.Shift) },
	"pad":             use.pad,
	"pixel_shuffle":   func(u use) (*Node, error) { return PixelShuffle(u.x, u.Factor) },
	"pixel_unshuffle": func(u use) (*Node, error) { return PixelUnshuffle(u.x, u.Factor) },
	"tril":            func(u use) (*Node, error) { return Tril(u.x, u.Diagonal) },
	"triu":            func(u use) (*Node, error) { return Triu(u.x, u.Diagonal) },
	"unfold":          func(u use) (*Node, error) { return Unfold(u.x, u.patches()) },
	"fold": func(u use) (*Node, error) {
		return Fold(u.x, FoldOptions{PatchOptions: u.patches(), Size: [2]int(u.Size[:])})
	},

	"arange":      use.arange,
	"full":        func(u use) (*Node, error) { return Full(u.x, u.Const(tensor.New(tensor.WithBacking(u.Sizes)))) },
	"one_hot":     func(u use) (*Node, error) { return OneHot(u.in["index"], u.Classes, tensor.Int64) },
	"scatter":     func(u use) (*Node, error) { return Scatter(u.x, u.in["index"], u.in["values"], u.Dim) },
	"scatter_add": func(u use) (*Node, error) { return ScatterAdd(u.x, u.in["index"], u.in["values"], u.Dim) },

	"cumsum": func(u use) (*Node, error) { return CumSum(u.x, u.Dim) },
	"topk": func(u use) (*Node, error) {
		return u.ranked(TopK(u.x, u.Dim, TopKOptions{K: u.K, Smallest: u.Smallest}))
	},
	"sort":      func(u use) (*Node, error) { return u.ranked(Sort(u.x, u.Dim)) },
	"var":       func(u use) (*Node, error) { return Variance(u.x, u.variance()) },
	"std":       func(u use) (*Node, error) { return Std(u.x, u.variance()) },
	"logsumexp": func(u use) (*Node, error) { return LogSumExp(u.x, ReduceOptions{Axes: u.Dims, Keep: u.Keepdim}) },
	"einsum": func(u use) (*Node, error) {
		return Einsum(u.Equation, slices.DeleteFunc([]*Node{u.x, u.in["other"], u.in["third"]}, func(n *Node) bool { return n == nil })...)
	},
	"attention": func(u use) (*Node, error) {
		return Attention(u.x, u.in["keys"], u.in["values"], AttentionOptions{Mask: cmp.Or(u.in["bias"], u.in["mask"]), Causal: u.Causal, Scale: u.Scale})
	},

	"elu":         func(u use) (*Node, error) { return ELU(u.x, u.Alpha) },
	"celu":        func(u use) (*Node, error) { return CELU(u.x, u.Alpha) },
	"selu":        func(u use) (*Node, error) { return SELU(u.x) },
	"prelu":       func(u use) (*Node, error) { return PReLU(u.x, u.in["weight"]) },
	"hardtanh":    func(u use) (*Node, error) { return HardTanh(u.x, u.Lo, u.Hi) },
	"relu6":       func(u use) (*Node, error) { return ReLU6(u.x) },
	"hardsigmoid": func(u use) (*Node, error) { return HardSigmoid(u.x) },
	"hardswish":   func(u use) (*Node, error) { return HardSwish(u.x) },
	"mish":        func(u use) (*Node, error) { return Mish(u.x) },
	"gelu_tanh":   func(u use) (*Node, error) { return GELUTanh(u.x) },
	"softsign":    func(u use) (*Node, error) { return Softsign(u.x) },
	"logsigmoid":  func(u use) (*Node, error) { return LogSigmoid(u.x) },
	"glu":         func(u use) (*Node, error) { return GLU(u.x, u.Dim) },

	"instance_norm": func(u use) (*Node, error) { return InstanceNorm(u.x, u.affine()) },
	"rms_norm":      func(u use) (*Node, error) { return RMSNorm(u.x, u.Count, u.affine()) },

	"conv1d":           func(u use) (*Node, error) { return Conv1D(u.x, u.in["weight"], u.in["bias"], u.conv1D()) },
	"conv_transpose1d": func(u use) (*Node, error) { return ConvTranspose1D(u.x, u.in["weight"], u.in["bias"], u.conv1D()) },
	"conv3d":           func(u use) (*Node, error) { return Conv3D(u.x, u.in["weight"], u.in["bias"], u.conv3D()) },
	"conv_transpose3d": func(u use) (*Node, error) { return ConvTranspose3D(u.x, u.in["weight"], u.in["bias"], u.conv3D()) },
	"max_pool1d":       func(u use) (*Node, error) { return MaxPool1D(u.x, u.pool1D()) },
	"avg_pool1d":       func(u use) (*Node, error) { return AvgPool1D(u.x, u.pool1D()) },
	"max_pool3d":       func(u use) (*Node, error) { return MaxPool3D(u.x, u.pool3D()) },
	"avg_pool3d":       func(u use) (*Node, error) { return AvgPool3D(u.x, u.pool3D()) },
}

// windowCorrelation is one level of RAFT's look-up, in a b that is Factor times smaller than a.
func (u use) windowCorrelation() (*Node, error) {
	centres := u.Try(Scale(u.Try(Add(u.Try(PixelGrid(u.x)), u.in["flow"])), 1/float64(u.Factor)))
	return WindowCorrelation(u.x, u.in["other"], centres, WindowCorrelationOptions{Radius: u.Radius, Scale: u.Scale, XMajor: u.XMajor})
}

// rejoined makes one output of some parts, by joining them in reverse.
func (u use) rejoined(parts []*Node, err error) (*Node, error) {
	if err != nil {
		return nil, err
	}
	slices.Reverse(parts)
	return Concat(u.Dim, parts...)
}

// restacked makes one output of some slices, by stacking them in front.
func (u use) restacked(parts []*Node, err error) (*Node, error) {
	if err != nil {
		return nil, err
	}
	return Stack(0, parts...)
}

func (u use) ranked(values, index *Node, err error) (*Node, error) {
	u.out["index"] = index
	return values, err
}

func (u use) pad() (*Node, error) {
	pad := lookUp(u.Graph, paddings, u.Mode)
	if pad == nil {
		return nil, u.Err()
	}
	return pad(u.x, u.Margins...)
}

// arange multiplies x by a range that has the length of its last axis.
func (u use) arange() (*Node, error) {
	number := func(value float64) *Node {
		return u.Try(Cast(u.Const(tensor.New(tensor.FromScalar(value))), u.x.Dtype()))
	}
	length := u.Try(Cast(u.Try(Length(u.x, -1)), u.x.Dtype()))
	stop := u.Try(Shift(u.Try(Scale(length, u.Step)), u.Start-math.Copysign(0.125, u.Step)))
	return Mul(u.x, u.Try(Arange(number(u.Start), stop, number(u.Step))))
}

func (u use) affine() NormOptions { return NormOptions{Weight: u.in["weight"], Bias: u.in["bias"]} }

func (a Args) variance() VarianceOptions {
	return VarianceOptions{Axes: a.Dims, Keep: a.Keepdim, Biased: a.Biased}
}

func (a Args) patches() PatchOptions {
	return PatchOptions{Kernel: [2]int(a.Kernel[:]), Stride: [2]int(a.Stride[:]), Padding: [2]int(a.Padding[:]), Dilation: [2]int(a.Dilation[:])}
}

func (a Args) conv1D() Conv1DOptions {
	return Conv1DOptions{Stride: a.Stride[0], Padding: a.Padding[0], Dilation: a.Dilation[0], OutputPadding: a.OutputPadding[0], Groups: a.Groups}
}

func (a Args) conv3D() Conv3DOptions {
	return Conv3DOptions{Stride: a.Stride, Padding: a.Padding, Dilation: a.Dilation, OutputPadding: a.OutputPadding, Groups: a.Groups}
}

func (a Args) pool1D() Pool1DOptions {
	return Pool1DOptions{Adaptive: a.Size[0], Kernel: a.Kernel[0], Stride: a.Stride[0], Padding: a.Padding[:1], CeilMode: a.CeilMode, CountPadding: a.CountPadding}
}

func (a Args) pool3D() Pool3DOptions {
	return Pool3DOptions{Adaptive: a.Size, Kernel: a.Kernel, Stride: a.Stride, Padding: a.Padding[:], CeilMode: a.CeilMode, CountPadding: a.CountPadding}
}
