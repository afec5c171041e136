package nodes_test

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

// maker makes the inputs of one case.
type maker struct{ *graph.Graph }

func (m maker) draw(init graph.Initialiser, shape ...int) *Node {
	return m.Param(m.FreshName("x"), init, tensor.Float32, shape...)
}
func (m maker) any(shape ...int) *Node      { return m.draw(graph.Normal(1), shape...) }
func (m maker) positive(shape ...int) *Node { return m.draw(graph.Uniform(0.5, 2), shape...) }
func (m maker) image() *Node                { return m.any(2, 2, 4, 5) }

func (m maker) of(values []float64, shape ...int) *Node {
	return m.Const(testkit.Tensor(values, shape...))
}
func (m maker) ints(values []int32, shape ...int) *Node {
	return m.Const(testkit.Tensor(values, shape...))
}

type recipe func(m maker) (*Node, error)

func two(a, b int) [2]int { return [2]int{a, b} }

func differentiable() map[string]recipe {
	all := map[string]recipe{
		"Scale":   func(m maker) (*Node, error) { return Scale(m.any(3), -2) },
		"Shift":   func(m maker) (*Node, error) { return Shift(m.any(), 2) },
		"Clamp":   func(m maker) (*Node, error) { return Clamp(m.any(9), -0.5, 0.5) },
		"Cast":    func(m maker) (*Node, error) { return Cast(m.any(3), tensor.Float64) },
		"Where":   func(m maker) (*Node, error) { return Where(m.ints([]int32{0, -1, 2}, 3), m.any(2, 3), m.any(3)) },
		"Leaky":   func(m maker) (*Node, error) { return LeakyReLU(m.any(9), 0.1) },
		"Leaky-":  func(m maker) (*Node, error) { return LeakyReLU(m.any(9), -0.5) },
		"Softmax": func(m maker) (*Node, error) { return Softmax(m.any(2, 3, 4), 1) },
		"LogSoft": func(m maker) (*Node, error) { return LogSoftmax(m.any(2, 3, 4), -1) },
		"MatMul":  func(m maker) (*Node, error) { return MatMul(m.any(2, 1, 2, 3), m.any(3, 3, 4)) },
		"MatMulT": func(m maker) (*Node, error) {
			return graph.Apply(op.MatMul{Transpose: [2]bool{true, true}}, m.any(3, 2), m.any(4, 3))
		},
		"Linear":    func(m maker) (*Node, error) { return Linear(m.any(2, 2, 3), m.any(4, 3), m.any(4)) },
		"Broadcast": func(m maker) (*Node, error) { return BroadcastLike(m.any(4, 1), m.image()) },
		"Reshape":   func(m maker) (*Node, error) { return Reshape(m.image(), -1, 8) },
		"ReshapeTo": func(m maker) (*Node, error) { return ReshapeTo(m.any(6), m.Try(ShapeOf(m.any(2, 3)))) },
		"Flatten":   func(m maker) (*Node, error) { return Flatten(m.image()) },
		"Squeeze":   func(m maker) (*Node, error) { return Squeeze(m.Try(Unsqueeze(m.any(2, 3), 0, -1)), 0) },
		"Transpose": func(m maker) (*Node, error) { return Transpose(m.image(), 2, 0, 3, 1) },
		"Slice":     func(m maker) (*Node, error) { return SliceStep(m.image(), -1, 1, End, 2) },
		"CropLike":  func(m maker) (*Node, error) { return CropLike(m.image(), m.any(1, 1, 3, 2)) },
		"PadLike":   func(m maker) (*Node, error) { return PadLike(m.any(2, 1, 3, 5), m.image()) },
		"SmoothL1":  func(m maker) (*Node, error) { return SmoothL1Error(m.any(9), m.any(9), SmoothL1Options{Beta: 0.8}) },
		"Weighted": func(m maker) (*Node, error) {
			return WeightedCrossEntropy(m.any(2, 3), m.ints([]int32{2, 0}, 2), ClassOptions{Weights: m.positive(3), Ignore: []int{9}})
		},
		"Concat": func(m maker) (*Node, error) { return Concat(1, m.any(2, 1), m.any(2, 3), m.any(2, 2)) },
		"Pad":    func(m maker) (*Node, error) { return Pad(m.any(2, 3), two(1, 0), two(2, 1)) },
		"PadEdges": func(m maker) (*Node, error) {
			return PadEdges(m.any(1, 1, 3, 4), EdgeOptions{Margins: [4]int{2, 0, 1, 3}, Reflect: true})
		},
		"Gather":    func(m maker) (*Node, error) { return Gather(m.any(2, 3), m.ints([]int32{2, 2, 0, 1}, 2, 2), 1) },
		"Select":    func(m maker) (*Node, error) { return IndexSelect(m.any(3, 2), m.ints([]int32{2, 0, 2}, 3), 0) },
		"Stop":      func(m maker) (*Node, error) { x := m.any(3); return Mul(x, m.Try(StopGradient(x))) },
		"Join":      func(m maker) (*Node, error) { x := m.any(3); return Add(x, m.Try(Join(m.Try(Assign(x, x))))) },
		"Normalise": func(m maker) (*Node, error) { return Normalise(m.image(), 1, 1e-3) },
		"Dropout":   func(m maker) (*Node, error) { return Dropout(m.image(), 0.3) },
		"LayerNorm": func(m maker) (*Node, error) {
			return LayerNorm(m.image(), 2, NormOptions{Weight: m.any(4, 5), Bias: m.any(4, 5)})
		},
		"GroupNorm": func(m maker) (*Node, error) { return GroupNorm(m.any(2, 4, 3), 2, NormOptions{Weight: m.any(4)}) },
		"Classes":   func(m maker) (*Node, error) { return CrossEntropy(m.any(2, 3), m.ints([]int32{2, 0}, 2)) },
		"EndPoint": func(m maker) (*Node, error) {
			return EndPointError(m.any(1, 2, 1, 3), m.any(1, 2, 1, 3), EndPointOptions{Valid: m.ints([]int32{1, 0, 1}, 1, 1, 1, 3)})
		},
		"Conv": func(m maker) (*Node, error) {
			return Conv2D(m.image(), m.any(4, 1, 3, 2), m.any(4), ConvOptions{Stride: two(2, 1), Padding: two(1, 1), Dilation: two(1, 2), Groups: 2})
		},
		"ConvTranspose": func(m maker) (*Node, error) {
			return ConvTranspose2D(m.any(1, 2, 2, 3), m.any(2, 3, 3, 3), m.any(3), ConvOptions{Stride: two(2, 1), Dilation: two(1, 2), OutputPadding: two(1, 1)})
		},
		"MaxPool": func(m maker) (*Node, error) {
			return MaxPool2D(m.image(), PoolOptions{Kernel: two(3, 2), Stride: two(1, 2), CeilMode: true})
		},
		"AvgPool": func(m maker) (*Node, error) {
			return AvgPool2D(m.image(), PoolOptions{Like: m.any(1, 3, 3, 1), Layout: NHWC})
		},
		"WithIndex": func(m maker) (y *Node, err error) {
			y, _, err = MaxPool2DWithIndex(m.image(), PoolOptions{Adaptive: two(3, 2)})
			return
		},
	}
	for name, f := range map[string]func(*Node) (*Node, error){
		"Neg": Neg, "Abs": Abs, "Sign": Sign, "Floor": Floor, "Square": Square, "Exp": Exp, "Expm1": Expm1, "Sin": Sin, "Cos": Cos, "Erf": Erf,
		"ReLU": ReLU, "Tanh": Tanh, "Sigmoid": Sigmoid, "Softplus": Softplus, "SiLU": SiLU, "GELU": GELU,
	} {
		all[name] = func(m maker) (*Node, error) { return f(m.any(2, 5)) }
	}
	for name, f := range map[string]func(*Node) (*Node, error){"Sqrt": Sqrt, "Log": Log, "Log1p": Log1p} {
		all[name] = func(m maker) (*Node, error) { return f(m.positive(2, 5)) }
	}
	for name, f := range map[string]func(a, b *Node) (*Node, error){
		"Add": Add, "Sub": Sub, "Mul": Mul, "Div": Div, "Pow": Pow, "Maximum": Maximum, "Minimum": Minimum, "Greater": Greater, "AtLeast": AtLeast,
	} {
		all[name] = func(m maker) (*Node, error) { return f(m.positive(2, 1, 3), m.positive(4, 1)) }
	}
	for name, f := range map[string]func(a, b *Node) (*Node, error){
		"MSE": MeanSquaredError, "MAE": MeanAbsoluteError, "BCE": BinaryCrossEntropy, "CrossEntropy": CrossEntropy,
	} {
		all[name] = func(m maker) (*Node, error) { return f(m.any(2, 3), m.positive(2, 3)) }
	}
	for name, f := range map[string]func(*Node, ReduceOptions) (*Node, error){"Sum": Sum, "Mean": Mean, "Max": Max, "Min": Min, "Norm": Norm} {
		all[name] = func(m maker) (*Node, error) { return f(m.any(2, 3, 4), ReduceOptions{Axes: []int{0, -1}}) }
	}
	for method := Nearest; method <= Area; method++ {
		all[method.String()] = func(m maker) (*Node, error) {
			return Interpolate(m.image(), InterpolateOptions{Method: method, ScaleNode: m.InputOf("s", testkit.Tensor([]float32{1.5, 0.7}, 2)), ExactScale: true})
		}
	}
	for _, flag := range []bool{false, true} {
		all[fmt.Sprint("Warp/", flag)] = func(m maker) (*Node, error) { return Warp(m.image(), m.image(), WarpOptions{Border: flag}) }
		all[fmt.Sprint("Correlation/", flag)] = func(m maker) (*Node, error) {
			return Correlation(m.image(), m.image(), CorrelationOptions{Pad: 3, Kernel: 3, MaxDisplacement: 2, Stride1: 2, Stride2: 2, AbsDiff: flag})
		}
		all[fmt.Sprint("BatchNorm/", flag)] = func(m maker) (*Node, error) {
			m.SetTraining(flag)
			state := func(name string) *Node { return m.Leaf(graph.State, name, graph.Fill(2), tensor.Float32, 2) }
			return BatchNorm(m.image(), state("mean"), state("variance"), BatchNormOptions{NormOptions: NormOptions{Weight: m.any(2), Bias: m.any(2)}})
		}
	}
	maps.Copy(all, composedRecipes())
	return all
}

func TestEveryOpPassesFirstAndSecondOrderChecks(t *testing.T) {
	covered := map[string]bool{"op.Quantize": true} // its gradient is by design not its derivative
	for name, build := range differentiable() {
		t.Run(name, func(t *testing.T) {
			m := maker{graph.New()}
			y := m.Try(build(m))
			require.NoError(t, m.Err())
			// The sine makes the gradient that arrives depend on the inputs, so that linear ops have a second order too.
			bent := m.Try(Sin(y))
			report, err := gradcheck.Check(bent, gradcheck.Options{Order: 2})
			require.NoError(t, err)
			require.NoError(t, report.Err())
			if name != "EndPoint" { // its masked pixel has a length of exactly 0
				require.Empty(t, report.Kinks)
			}
			require.Positive(t, report.Nodes)

			_, err = autodiff.VJP([]*Node{bent}, []*Node{bent}, m.Params())
			require.NoError(t, err)
			exprs, err := m.Exprs(m.AllNodes()...)
			require.NoError(t, err)
			for _, e := range exprs {
				covered[fmt.Sprint(reflect.TypeOf(e.Op))] = true
			}
		})
	}
	for _, registered := range graph.Registered() {
		require.True(t, covered[registered] || !strings.HasPrefix(registered, "op."), "no case has a %s", registered)
	}
}
