package onnx_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/internal/testkit/operators"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/op"
)

// recipe builds on x, of shape [2, 4, 6, 6]. free has a letter of "nchw" for each of its axes that must stay free.
type recipe struct {
	free  string
	build func(m *maker, x *Node) (*Node, error)
}

func recipes() map[string]recipe {
	size := func(m *maker, x *Node, axis int) *Node { return m.Try(Slice(m.Try(ShapeOf(x)), 0, axis, axis+1)) }
	norm := func(m *maker) NormOptions { return NormOptions{Weight: m.weight(4), Bias: m.weight(4)} }
	all := map[string]recipe{
		"itself":      {"nchw", func(_ *maker, x *Node) (*Node, error) { return x, nil }},
		"constant":    {"nchw", func(m *maker, _ *Node) (*Node, error) { return m.weight(3), nil }},
		"stop":        {"nchw", func(m *maker, x *Node) (*Node, error) { return Add(m.Try(StopGradient(x)), m.Try(Join(x))) }},
		"int8 scalar": {"nchw", func(m *maker, x *Node) (*Node, error) { return Quantize(m.Try(Max(x, ReduceOptions{})), 5) }},
		"clamp":       {"nchw", func(_ *maker, x *Node) (*Node, error) { return Clamp(x, -0.5, 1) }},
		"where":       {"nchw", func(m *maker, x *Node) (*Node, error) { return Where(m.Try(Floor(x)), x, m.weight()) }},
		"bytes": {"nchw", func(m *maker, x *Node) (*Node, error) {
			bytes := m.Try(Cast(m.Try(Scale(m.Try(Abs(x)), 40)), tensor.Uint8))
			return Interpolate(m.Try(Mul(bytes, bytes)), InterpolateOptions{Scale: [2]float64{2, 1.5}})
		}},
		"float64": {"nchw", func(m *maker, x *Node) (*Node, error) {
			x = m.Try(Quantize(m.Try(LeakyReLU(m.Try(Cast(x, tensor.Float64)), 0.1)), 2))
			return Interpolate(x, InterpolateOptions{Method: Bicubic, Size: two(5, 9)})
		}},
		"softmax":    {"nchw", func(m *maker, x *Node) (*Node, error) { return Add(m.Try(Softmax(x, 1)), m.Try(LogSoftmax(x, -1))) }},
		"arg_max":    {"nchw", func(_ *maker, x *Node) (*Node, error) { return ArgMax(x, 2) }},
		"normalise":  {"nchw", func(_ *maker, x *Node) (*Node, error) { return Normalise(x, 1, 1e-3) }},
		"dropout":    {"nchw", func(m *maker, x *Node) (*Node, error) { m.SetTraining(false); return Dropout(x, 0.5) }},
		"layer_norm": {"nch", func(m *maker, x *Node) (*Node, error) { return LayerNorm(x, 1, NormOptions{Weight: m.weight(6)}) }},
		"group_norm": {"nhw", func(m *maker, x *Node) (*Node, error) { return GroupNorm(x, 2, norm(m)) }},
		"batch_norm": {"nhw", func(m *maker, x *Node) (*Node, error) {
			m.SetTraining(false)
			state := func(name string) *Node { return m.Leaf(graph.State, name, graph.Uniform(1, 2), tensor.Float32, 4) }
			return BatchNorm(x, state("mean"), state("variance"), BatchNormOptions{NormOptions: norm(m)})
		}},
		"flatten": {"nchw", func(_ *maker, x *Node) (*Node, error) { return Flatten(x) }},
		"classifier": {"n", func(m *maker, x *Node) (*Node, error) {
			return Linear(m.Try(Flatten(x)), m.weight(3, 144), m.weight(3))
		}},
		"pooled": {"nhw", func(m *maker, x *Node) (*Node, error) {
			return Linear(m.Try(Flatten(m.Try(AvgPool2D(x, PoolOptions{Adaptive: two(2, 2)})))), m.weight(3, 16), nil)
		}},
		"matmul":    {"nchw", func(m *maker, x *Node) (*Node, error) { return MatMul(x, m.Try(Transpose(x, 0, 1, 3, 2))) }},
		"reshape":   {"", func(_ *maker, x *Node) (*Node, error) { return Reshape(x, 8, 36) }},
		"reshape-1": {"nchw", func(_ *maker, x *Node) (*Node, error) { return Reshape(x, 1, -1) }},
		"fed shape": {"nchw", func(m *maker, x *Node) (*Node, error) {
			return Mean(m.Try(ReshapeTo(x, m.fed(testkit.Tensor([]int32{1, -1}, 2)))), ReduceOptions{})
		}},
		"arithmetic on a shape": {"nhw", func(m *maker, x *Node) (*Node, error) {
			shape := m.Try(Concat(0, size(m, x, 0), m.Try(Div(size(m, x, 1), m.ints(2))), m.Try(Scale(size(m, x, 2), 2)), m.ints(-1)))
			return Conv2D(m.Try(ReshapeTo(x, shape)), m.weight(3, 2, 1, 1), nil, ConvOptions{})
		}},
		"fill": {"nchw", func(m *maker, x *Node) (*Node, error) {
			return ReshapeTo(m.weight(6), m.Try(Concat(0, size(m, x, 0), m.ints(-1), m.ints(1))))
		}},
		"shape":    {"nchw", func(_ *maker, x *Node) (*Node, error) { return ShapeOf(x) }},
		"squeeze":  {"nchw", func(m *maker, x *Node) (*Node, error) { return Squeeze(m.Try(Unsqueeze(x, 1, -1)), 1) }},
		"slice":    {"nchw", func(m *maker, x *Node) (*Node, error) { return SliceStep(m.Try(Slice(x, 2, -7, End)), -1, 1, -1, 2) }},
		"crop":     {"nchw", func(m *maker, x *Node) (*Node, error) { return CropLike(m.Try(Concat(2, x, x)), x) }},
		"pad like": {"nchw", func(m *maker, x *Node) (*Node, error) { return PadLike(x, m.Try(Concat(2, x, x))) }},
		"concat":   {"h", func(m *maker, x *Node) (*Node, error) { return Concat(2, x, m.weight(2, 4, 1, 6)) }},
		"spread":   {"nchw", func(m *maker, x *Node) (*Node, error) { return BroadcastLike(m.weight(1, 1), x) }},
		"select":   {"nchw", func(m *maker, x *Node) (*Node, error) { return IndexSelect(x, m.ints(3, 0, 3), 1) }},
		"gather": {"nchw", func(m *maker, x *Node) (*Node, error) {
			return Gather(x, m.Try(Unsqueeze(m.Try(ArgMax(x, 2)), 2)), 2)
		}},
		"pick": {"nchw", func(_ *maker, x *Node) (y *Node, err error) {
			y, _, err = MaxPool2DWithIndex(x, PoolOptions{Kernel: two(2, 3)})
			return y, err
		}},
		"images": {"nhw", func(m *maker, x *Node) (*Node, error) {
			flow := m.Try(Conv2D(m.Try(Correlation(x, x, CorrelationOptions{Pad: 1, MaxDisplacement: 1})), m.weight(2, 9, 1, 1), nil, ConvOptions{}))
			return PadEdges(m.Try(Pad(m.Try(Warp(x, flow, WarpOptions{})), two(1, 2))), EdgeOptions{Margins: [4]int{1, 2, 3, 0}})
		}},
		"losses": {"nchw", func(m *maker, x *Node) (*Node, error) {
			target := m.Try(Sigmoid(x))
			return Add(m.Try(MeanSquaredError(x, target)), m.Try(BinaryCrossEntropy(x, target)))
		}},
		"gradient": {"", func(m *maker, x *Node) (*Node, error) {
			y := m.Try(Interpolate(m.Try(Concat(1, m.Try(SliceStep(x, 1, 0, End, 2)), x)), InterpolateOptions{Method: Bilinear, Size: two(4, 9)}))
			y = m.Try(Add(m.Try(IndexSelect(y, m.ints(1, 1, 0), 2)), m.Try(Mean(y, ReduceOptions{}))))
			gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, []*Node{x})
			if err != nil {
				return nil, err
			}
			return gradients[0], nil
		}},
		"weight's gradient": {"", func(m *maker, x *Node) (*Node, error) {
			weight := m.weight(3, 6)
			y := m.Try(Linear(m.Try(LayerNorm(x, 1, NormOptions{})), weight, nil))
			gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, []*Node{weight, x})
			if err != nil {
				return nil, err
			}
			return Linear(gradients[1], gradients[0], nil)
		}},
		"gorgonia": {"", func(m *maker, x *Node) (*Node, error) {
			y := m.Try(gorgonia.Rectify(m.Try(gorgonia.Conv2d(x, m.weight(3, 4, 3, 3), tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))))
			return gorgonia.SoftMax(m.Try(gorgonia.Slice(m.Try(gorgonia.Reshape(y, tensor.Shape{6, 36})), gorgonia.S(1, 4))))
		}},
	}
	for name, f := range map[string]func(*Node, ReduceOptions) (*Node, error){"sum": Sum, "mean": Mean, "max": Max, "min": Min, "norm": Norm} {
		all[name] = recipe{"nchw", func(_ *maker, x *Node) (*Node, error) { return f(x, ReduceOptions{Axes: []int{0, -1}}) }}
	}
	for name, c := range operators.Cases {
		all[name] = recipe{c.Free, func(m *maker, x *Node) (*Node, error) { return c.Build(operators.Maker{Graph: m.Graph}, x) }}
	}
	return all
}

func TestEveryOpIsFreeWhereTheGraphAllows(t *testing.T) {
	covered := map[string]bool{"op.Update": true, "op.GridGrad": true} // which no forward graph holds
	for name, c := range recipes() {
		m := newMaker()
		y := m.Try(c.build(m, m.input(2, 4, 6, 6)))
		model, err := onnx.Export(m.inputs, onnx.Outputs{"y": y}, onnx.Options{})
		require.NoError(t, err, name)
		want := []int{2, 4, 6, 6}
		for _, letter := range c.free {
			want[strings.IndexRune("nchw", letter)] = -1
		}
		assert.Equal(t, want, model.Inputs[0].Shape, name)
		for _, e := range graph.Sorted(m.Expr(y)) {
			covered[fmt.Sprint(reflect.TypeOf(e.Op))] = true
		}
	}
	for _, registered := range graph.Registered() {
		require.True(t, covered[registered] || !strings.HasPrefix(registered, "op."), "no recipe has a %s", registered)
	}
}

func TestEveryOpAgreesAtOtherSizes(t *testing.T) {
	r, check := onnxkit.Runtime(t), checked(t)
	for name, c := range recipes() {
		t.Run(name, func(t *testing.T) {
			m := newMaker()
			y := m.Try(c.build(m, m.input(2, 4, 6, 6)))
			require.True(t, check(m.export(t, r, y, onnx.Options{Fixed: true})).agrees(t, 1e-5))
			model := check(m.export(t, r, y, onnx.Options{}))
			for _, shape := range [][]int{{2, 4, 6, 6}, {1, 5, 9, 3}, {3, 7, 2, 13}} {
				for axis, n := range model.Inputs[0].Shape {
					if n > 0 {
						shape[axis] = n
					}
				}
				require.True(t, model.agrees(t, 1e-5, noise(7, shape...)), shape)
			}
		})
	}
}

// Each element is held to its own size, and meets both the vector kernels and those for the last few.
func TestElementwiseOpsAgreeOnSpecialValues(t *testing.T) {
	r, inf := onnxkit.Runtime(t), float32(math.Inf(1))
	special := []float32{0, 1e-9, -1e-9, 1e-3, 0.5, -0.5, 1, -1, 2, -3, 30, -30, inf, -inf, inf - inf}
	ops := []op.Op{op.LeakyReLU{}, op.LeakyReLU{Slope: 0.1}, op.Quantize{Range: 1}, op.Gate{}, op.Gate{Slope: -2}}
	for f := ir.Neg; f <= ir.Erf; f++ {
		ops = append(ops, op.Unary{Func: f})
	}
	for f := ir.Add; f <= ir.Equal; f++ {
		ops = append(ops, op.Binary{Func: f})
	}
	for _, o := range ops {
		m := newMaker()
		args := []*Node{m.input(1)}
		switch o.(type) {
		case op.Binary, op.Gate:
			args = append(args, m.input(1))
		}
		y := m.Try(graph.Apply(o, args...))
		model := m.export(t, r, y, onnx.Options{})
		for _, a := range special {
			for _, b := range special[:1+(len(args)-1)*(len(special)-1)] {
				values := []gorgonia.Value{testkit.Tensor(slices.Repeat([]float32{a}, 19), 19), testkit.Tensor(slices.Repeat([]float32{b}, 19), 19)}
				feed, named := exec.Feed{}, map[string]gorgonia.Value{}
				for i, arg := range args {
					feed[arg], named[arg.Name()] = values[i], values[i]
				}
				result, err := exec.Eval(y, feed)
				require.NoError(t, err)
				want, got := testkit.Values(t, result), onnxkit.Run(t, model.session, named, "y", result)
				tolerance := 1e-6
				if size := math.Abs(want[0]); size < 1 && o != (op.Unary{Func: ir.Sigmoid}) {
					tolerance *= size
				}
				testkit.Close(t, want, got, tolerance, fmt.Sprint(o.Name(), o, a, b))
			}
		}
	}
}
