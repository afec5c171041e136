package nodes_test

import (
	"fmt"
	"maps"
	"math"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	. "github.com/eddy/eddy/nodes"
)

func (s *sweep) vector(values ...float64) *Node { return s.at(values, len(values)) }

// special holds zeros, ones and ties. Their period of 7 divides no length of the cases.
func (s *sweep) special(shape ...int) *Node {
	return s.at([]float64{0, 1, -1, 0, 0, 1, -0.5}, shape...)
}

func (s *sweep) images() *Node { return s.special(2, 2, 3, 4) }

// These are directions for [sweep.towards].
func down(i int, _ float64) float64   { return -1 - math.Sin(float64(i))/2 }
func up(i int, value float64) float64 { return -down(i, value) }
func firstWins(i int, _ float64) float64 {
	return -float64(i) / 16
}

func sweepCases() map[string]sweepCase {
	all := map[string]sweepCase{}
	for _, group := range []map[string]sweepCase{functionCases(), arithmeticCases(), lossCases(), movementCases(), imageCases(), layerCases(), gorgoniaCases(), composedCases(), elementaryCases()} {
		maps.Copy(all, group)
	}
	return all
}

func functionCases() map[string]sweepCase {
	of := func(b behaviour, f func(*Node) (*Node, error), points ...float64) sweepCase {
		return sweepCase{b, func(s *sweep) (*Node, error) { return f(s.vector(points...)) }}
	}
	all := map[string]sweepCase{
		"Abs": of(shared, Abs, 0, 1, -1), "Sign": of(jumping, Sign, 0, 1, -1), "Floor": of(jumping, Floor, 0, 1, -1),
		"Sqrt": of(smooth, Sqrt, 1, 0.25), "Log": of(smooth, Log, 1, 0.25), "Log1p": of(smooth, Log1p, 0, 1, -0.5),
		"Cast":  of(smooth, func(x *Node) (*Node, error) { return Cast(x, tensor.Float64) }, 0, 1, -1),
		"Clamp": of(shared, func(x *Node) (*Node, error) { return Clamp(x, -1, 1) }, 0, 1, -1, 2, -2),
		// Within its range the gradient is by design not the derivative; TestQuantize holds that part.
		"Quantize": of(smooth, func(x *Node) (*Node, error) { return Quantize(x, 0.5) }, 1, -1),
	}
	for name, f := range map[string]func(*Node) (*Node, error){
		"Neg": Neg, "Square": Square, "Exp": Exp, "Expm1": Expm1, "Sin": Sin, "Cos": Cos, "Erf": Erf,
		"Tanh": Tanh, "Sigmoid": Sigmoid, "Softplus": Softplus, "SiLU": SiLU, "GELU": GELU,
	} {
		all[name] = of(smooth, f, 0, math.Copysign(0, -1), 1, -1)
	}
	for _, slope := range []float64{0, 0.1, -0.5} {
		all[fmt.Sprint("LeakyReLU/", slope)] = sweepCase{oneSided, func(s *sweep) (*Node, error) {
			return LeakyReLU(s.towards(s.vector(0, 1, -1), down), slope)
		}}
	}
	for name, f := range map[string]func(*Node, int) (*Node, error){"Softmax": Softmax, "LogSoftmax": LogSoftmax} {
		all[name] = sweepCase{smooth, func(s *sweep) (*Node, error) { return f(s.special(2, 3, 2), 1) }}
	}
	return all
}

func arithmeticCases() map[string]sweepCase {
	// pairs meets each of 0, 1 and -1 with each of the others.
	pairs := func(b behaviour, f func(a, b *Node) (*Node, error), others ...float64) sweepCase {
		return sweepCase{b, func(s *sweep) (*Node, error) { return f(s.at([]float64{0, 1, -1}, 3, 1), s.vector(others...)) }}
	}
	rows := func(b behaviour, f func(*Node, ReduceOptions) (*Node, error), points ...float64) sweepCase {
		return sweepCase{b, func(s *sweep) (*Node, error) { return f(s.at(points, len(points)/3, 3), ReduceOptions{Axes: []int{1}}) }}
	}
	return map[string]sweepCase{
		"Add": pairs(smooth, Add, 0, 1, -1), "Sub": pairs(smooth, Sub, 0, 1, -1), "Mul": pairs(smooth, Mul, 0, 1, -1), "Div": pairs(smooth, Div, 1, -1),
		"Maximum": pairs(shared, Maximum, 0, 1, -1), "Minimum": pairs(shared, Minimum, 0, 1, -1),
		"Greater": pairs(jumping, Greater, 0, 1, -1), "AtLeast": pairs(jumping, AtLeast, 0, 1, -1), "Equal": pairs(jumping, Equal, 0, 1, -1),
		"Pow": {smooth, func(s *sweep) (*Node, error) { return Pow(s.at([]float64{1, 0.5, 2}, 3, 1), s.vector(0, 1, -1, 2)) }},
		"Pow/whole exponents": {smooth, func(s *sweep) (*Node, error) {
			return Pow(s.at([]float64{0, 1, -1}, 3, 1), s.row(0, 1, 2, 3))
		}},
		"Pow/base 0": {smooth, func(s *sweep) (*Node, error) { return Pow(s.row(0), s.vector(1, 0.5, 2)) }},
		"Scale":      {smooth, func(s *sweep) (*Node, error) { return Scale(s.Try(Shift(s.special(3), 1)), -2) }},
		"Where": {smooth, func(s *sweep) (*Node, error) {
			return Where(s.ints([]int32{0, -1, 2}, 3), s.special(2, 3), s.special(3))
		}},
		"Where/guarded": {smooth, func(s *sweep) (*Node, error) {
			x := s.vector(0, 1, -1, 2)
			return Where(s.row(0, 1, 0, 1), s.Try(Div(s.Try(Mul(x, s.Try(Log(x)))), s.Try(Sqrt(x)))), x)
		}},
		"Sum": rows(smooth, Sum, 0, 1, -1, 0, 0, 0), "Mean": rows(smooth, Mean, 0, 1, -1, 0, 0, 0),
		"Max": rows(shared, Max, 0, 1, -1, 0, -1, 0), "Min": rows(shared, Min, 0, 1, -1, 0, 1, 0),
		"Norm": rows(smooth, Norm, 0, 1, -1, 0, 0, 1), "Norm/at 0": rows(shared, Norm, 0, 0, 0),
		"MatMul":       {smooth, func(s *sweep) (*Node, error) { return MatMul(s.special(2, 1, 2, 3), s.special(2, 3, 2)) }},
		"Linear":       {smooth, func(s *sweep) (*Node, error) { return Linear(s.special(2, 2, 3), s.special(4, 3), s.special(4)) }},
		"StopGradient": {smooth, func(s *sweep) (*Node, error) { return Mul(s.special(3), s.Try(StopGradient(s.row(1, 2, 3)))) }},
		"Join": {smooth, func(s *sweep) (*Node, error) {
			x, state := s.special(3), s.Leaf(graph.State, "copy", graph.Zeros, tensor.Float64, 3)
			return Add(x, s.Try(Cast(s.Try(Join(s.Try(Assign(state, x)))), tensor.Float64)))
		}},
	}
}

func lossCases() map[string]sweepCase {
	outwards := func(_ int, value float64) float64 { return value + 0.3 }
	return map[string]sweepCase{
		"MeanSquaredError":  {smooth, func(s *sweep) (*Node, error) { return MeanSquaredError(s.vector(0, 1, -1), s.vector(0, 1, 1)) }},
		"MeanAbsoluteError": {shared, func(s *sweep) (*Node, error) { return MeanAbsoluteError(s.vector(0, 1, -1), s.vector(0, 1, 1)) }},
		"BinaryCrossEntropy": {smooth, func(s *sweep) (*Node, error) {
			return BinaryCrossEntropy(s.vector(0, 0, 0, 1, 1, -1, -1), s.vector(0, 1, 0.5, 0, 1, 0, 1))
		}},
		"CrossEntropy/probabilities": {smooth, func(s *sweep) (*Node, error) {
			return CrossEntropy(s.special(2, 3), s.at([]float64{0, 1, 0, 0.5, 0, 0.5}, 2, 3))
		}},
		"CrossEntropy/classes": {smooth, func(s *sweep) (*Node, error) { return CrossEntropy(s.special(2, 3), s.ints([]int32{2, 0}, 2)) }},
		"WeightedCrossEntropy": {smooth, func(s *sweep) (*Node, error) {
			return WeightedCrossEntropy(s.special(4, 3), s.ints([]int32{2, 9, 0, 1}, 4), ClassOptions{Weights: s.vector(0, 1, 2), Ignore: []int{9}})
		}},
		"SmoothL1Error": {smooth, func(s *sweep) (*Node, error) {
			return SmoothL1Error(s.vector(0, 1, -1, 3, 0), s.vector(0, 1, 1, 0, 1), SmoothL1Options{Beta: 1.5, Valid: s.row(1, 1, 1, 1, 0)})
		}},
		"SmoothL1Error/at Beta": {oneSided, func(s *sweep) (*Node, error) {
			return SmoothL1Error(s.towards(s.vector(1, -1, 0), outwards), s.row(0, 0, 0), SmoothL1Options{})
		}},
		"EndPointError": {smooth, func(s *sweep) (*Node, error) {
			valid := s.ints([]int32{1, 0, 1}, 1, 1, 1, 3)
			return EndPointError(s.special(1, 2, 1, 3), s.at([]float64{1, 1, -1, 0, 0, 0}, 1, 2, 1, 3), EndPointOptions{Valid: valid})
		}},
		"EndPointError/at 0": {shared, func(s *sweep) (*Node, error) {
			return EndPointError(s.special(1, 2, 1, 3), s.special(1, 2, 1, 3), EndPointOptions{})
		}},
	}
}

func movementCases() map[string]sweepCase {
	all := map[string]sweepCase{}
	for name, build := range map[string]func(s *sweep) (*Node, error){
		"BroadcastLike": func(s *sweep) (*Node, error) { return BroadcastLike(s.special(2, 1), s.six()) },
		"Reshape":       func(s *sweep) (*Node, error) { return Flatten(s.Try(Reshape(s.images(), -1, 2, 3))) },
		"Squeeze":       func(s *sweep) (*Node, error) { return Squeeze(s.Try(Unsqueeze(s.special(2, 3), 0, -1)), 0) },
		"Transpose":     func(s *sweep) (*Node, error) { return Transpose(s.images(), 2, 0, 3, 1) },
		"SliceStep":     func(s *sweep) (*Node, error) { return SliceStep(s.images(), -1, 1, End, 2) },
		"CropLike":      func(s *sweep) (*Node, error) { return CropLike(s.special(3, 4), s.six()) },
		"PadLike":       func(s *sweep) (*Node, error) { return PadLike(s.special(1, 2), s.six()) },
		"Pad":           func(s *sweep) (*Node, error) { return Pad(s.special(2, 3), two(1, 0), two(2, 1)) },
		"Concat":        func(s *sweep) (*Node, error) { return Concat(1, s.special(2, 1), s.special(2, 3)) },
		"Gather":        func(s *sweep) (*Node, error) { return Gather(s.special(2, 3), s.ints([]int32{2, 2, 0, 1}, 2, 2), 1) },
		"IndexSelect":   func(s *sweep) (*Node, error) { return IndexSelect(s.special(3, 2), s.ints([]int32{2, 0, 2}, 3), 0) },
		"PadEdges": func(s *sweep) (*Node, error) {
			return PadEdges(s.special(1, 1, 3, 4), EdgeOptions{Margins: [4]int{2, 0, 1, 3}, Reflect: true})
		},
	} {
		all[name] = sweepCase{smooth, build}
	}
	return all
}

func imageCases() map[string]sweepCase {
	overlapping := PoolOptions{Kernel: two(2, 3), Stride: two(1, 2), CeilMode: true}
	all := map[string]sweepCase{
		// These have no padding: a weight's gradient multiplies the padding's zeros, as PyTorch's does.
		"Conv2D": {smooth, func(s *sweep) (*Node, error) {
			return Conv2D(s.images(), s.special(4, 1, 2, 2), s.special(4), ConvOptions{Stride: two(1, 2), Groups: 2})
		}},
		"ConvTranspose2D": {smooth, func(s *sweep) (*Node, error) {
			return ConvTranspose2D(s.special(1, 2, 2, 3), s.special(2, 3, 2, 2), s.special(3), ConvOptions{Stride: two(2, 2)})
		}},
		"AvgPool2D": {smooth, func(s *sweep) (*Node, error) { return AvgPool2D(s.images(), overlapping) }},
		"MaxPool2D": {oneSided, func(s *sweep) (*Node, error) { return MaxPool2D(s.towards(s.images(), firstWins), overlapping) }},
		"MaxPool2DWithIndex": {oneSided, func(s *sweep) (*Node, error) {
			y, _, err := MaxPool2DWithIndex(s.towards(s.images(), firstWins), overlapping)
			return y, err
		}},
		"Correlation": {smooth, func(s *sweep) (*Node, error) {
			return Correlation(s.special(1, 2, 3, 4), s.at([]float64{1, 0, -1, 0, 0}, 1, 2, 3, 4), CorrelationOptions{MaxDisplacement: 1})
		}},
		"Correlation/AbsDiff": {shared, func(s *sweep) (*Node, error) {
			return Correlation(s.special(1, 2, 3, 4), s.special(1, 2, 3, 4), CorrelationOptions{MaxDisplacement: 1, AbsDiff: true})
		}},
	}
	for method := Nearest; method <= Area; method++ {
		all["Interpolate/"+method.String()] = sweepCase{smooth, func(s *sweep) (*Node, error) {
			return Interpolate(s.images(), InterpolateOptions{Method: method, Size: two(5, 3)})
		}}
	}
	wholePixels := func(s *sweep) *Node { return s.towards(s.at([]float64{0, 1, -1, 0, 9}, 1, 2, 3, 4), up) }
	all["Warp"] = sweepCase{oneSided, func(s *sweep) (*Node, error) { return Warp(s.special(1, 2, 3, 4), wholePixels(s), WarpOptions{}) }}
	all["Warp/Border"] = sweepCase{smooth, func(s *sweep) (*Node, error) {
		return Warp(s.special(1, 2, 3, 4), s.at([]float64{0.5, 9, -0.5, -9, 0.25}, 1, 2, 3, 4), WarpOptions{Border: true})
	}}
	return all
}

func layerCases() map[string]sweepCase {
	// A large epsilon keeps the differences accurate on a constant row, whose variance is 0.
	affine := func(s *sweep, shape ...int) NormOptions {
		return NormOptions{Weight: s.special(shape...), Bias: s.special(shape...), Epsilon: 0.1}
	}
	rows := []float64{0, 0, 0, 1, 1, 1, 0, 1, -1, 1, 1, 0}
	all := map[string]sweepCase{
		"Normalise": {smooth, func(s *sweep) (*Node, error) { return Normalise(s.at(rows, 4, 3), 1, 0.1) }},
		"LayerNorm": {smooth, func(s *sweep) (*Node, error) { return LayerNorm(s.at(rows, 4, 3), 1, affine(s, 3)) }},
		"GroupNorm": {smooth, func(s *sweep) (*Node, error) { return GroupNorm(s.at(rows, 2, 4, 3), 2, affine(s, 4)) }},
		"Dropout":   {smooth, func(s *sweep) (*Node, error) { return Dropout(s.special(12), 0.5) }},
	}
	for _, training := range []bool{false, true} {
		all[fmt.Sprint("BatchNorm/training ", training)] = sweepCase{smooth, func(s *sweep) (*Node, error) {
			s.SetTraining(training)
			state := func(name string) *Node { return s.Leaf(graph.State, name, graph.Fill(1), tensor.Float64, 4) }
			return BatchNorm(s.at(rows, 1, 4, 3), state("mean"), state("variance"), BatchNormOptions{NormOptions: affine(s, 4)})
		}}
	}
	return all
}

// gorgoniaCases covers the ops that only Gorgonia's own constructors give.
func gorgoniaCases() map[string]sweepCase {
	return map[string]sweepCase{
		"gorgonia.Rectify":  {oneSided, func(s *sweep) (*Node, error) { return gorgonia.Rectify(s.towards(s.vector(0, 1, -1), up)) }},
		"gorgonia.Softplus": {smooth, func(s *sweep) (*Node, error) { return gorgonia.Softplus(s.vector(0, 1, -1)) }},
		"gorgonia.SoftMax":  {smooth, func(s *sweep) (*Node, error) { return gorgonia.SoftMax(s.special(2, 3)) }},
		"gorgonia.BroadcastAdd": {smooth, func(s *sweep) (*Node, error) {
			return gorgonia.BroadcastAdd(s.special(2, 3), s.special(1, 3), nil, []byte{0})
		}},
	}
}
