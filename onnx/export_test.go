package onnx_test

import (
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

func Example() {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 1, 3, 32, 32)
	y := (&nn.Conv2D{Name: "edges", Out: 8, Kernel: 3}).Apply(x)
	model, err := onnx.Export([]*graph.Node{x}, onnx.Outputs{"y": y}, onnx.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Inputs)
	// Output: [x [? 3 ? ?]]
}

func TestNativeOperatorsAreUsedWhereTheyAreExact(t *testing.T) {
	type builder = func(m *maker, x *Node) (*Node, error)
	resize := func(o InterpolateOptions) builder {
		return func(_ *maker, x *Node) (*Node, error) { return Interpolate(x, o) }
	}
	mean := func(o PoolOptions) builder { return func(_ *maker, x *Node) (*Node, error) { return AvgPool2D(x, o) } }
	fixed, doubled := onnx.Options{Fixed: true}, [2]float64{2, 2}
	cases := []struct {
		build   builder
		options onnx.Options
		want    string
	}{
		{resize(InterpolateOptions{Scale: doubled}), onnx.Options{}, "[Resize]"},
		{resize(InterpolateOptions{Method: Bicubic, Scale: doubled, ExactScale: true}), onnx.Options{}, "[Resize]"},
		{resize(InterpolateOptions{Method: Bilinear, Size: two(9, 5), AlignCorners: true}), fixed, "[Resize]"},
		{resize(InterpolateOptions{Size: two(2, 2)}), fixed, "[Gather Gather]"}, // 14 → 2 may round either way
		{resize(InterpolateOptions{Method: Area, Size: two(7, 2)}), fixed, "[AveragePool]"},
		{mean(PoolOptions{Kernel: two(2, 2), CeilMode: true}), fixed, "[AveragePool]"},
		{mean(PoolOptions{Global: true}), onnx.Options{}, "[GlobalAveragePool]"},
		{mean(PoolOptions{Global: true}), onnx.Options{Target: "tensorrt"}, "[ReduceMean]"},
		{func(_ *maker, x *Node) (*Node, error) {
			return MaxPool2D(x, PoolOptions{Kernel: two(2, 2), InputRange: 3})
		},
			onnx.Options{Finite: true, Fixed: true}, "[Clip QuantizeLinear DequantizeLinear MaxPool]"},
		{func(m *maker, x *Node) (*Node, error) {
			return LeakyReLU(m.Try(Conv2D(x, m.weight(4, 2, 3, 3), m.weight(4), ConvOptions{})), 0.1)
		}, onnx.Options{}, "[Conv Add LeakyRelu]"},
	}
	var files [][]byte
	export := func(build builder, o onnx.Options) {
		m := newMaker()
		y := m.Try(build(m, m.input(1, 2, 14, 14)))
		model, err := onnx.Export(m.inputs, onnx.Outputs{"y": y}, o)
		require.NoError(t, err)
		files = append(files, model.File)
	}
	for _, c := range cases {
		export(c.build, c.options)
	}
	export(func(_ *maker, x *Node) (*Node, error) {
		return Correlation(x, x, CorrelationOptions{Pad: 20, MaxDisplacement: 20, Stride2: 2})
	}, fixed)
	operators := onnxkit.Check(t, files...)
	for i, c := range cases {
		require.Equal(t, c.want, fmt.Sprint(operators[i]), i)
	}
	require.Less(t, len(operators[len(cases)]), 3*21, "a few for each row of 21 × 21 displacements")
}

func TestAModelIsInEvaluationModeAndHasSeveralOutputs(t *testing.T) {
	m := newMaker()
	x := m.input(2, 3)
	y := m.Try(Mul(m.Try(Dropout(x, 0.5)), m.Param("y", graph.Fill(2), tensor.Float32)))
	model, err := onnx.Export(m.inputs, onnx.Outputs{"y": y, "again": y, "x": x}, onnx.Options{})
	require.NoError(t, err)
	session, err := onnxkit.Runtime(t).NewSession(model.File, ort.Provider{})
	require.NoError(t, err)
	pair := ir.Type{Shape: ir.Shape{1, 2}}
	outputs := ort.Tensors{"y": ir.NewTensor(pair), "again": ir.NewTensor(pair), "x": ir.NewTensor(pair)}
	require.NoError(t, session.Run(ort.Tensors{"x0": ir.TensorOf(pair, 1, 3)}, outputs))
	require.Equal(t, []float64{2, 6, 2, 6, 1, 3}, slices.Concat(outputs["y"].Values(), outputs["again"].Values(), outputs["x"].Values()))
}

func TestInt8RoundsToTheCPUsBits(t *testing.T) {
	r := onnxkit.Runtime(t)
	for _, limit := range []float64{1, 0.3, 6, 127} {
		var edges []float32
		for half := -260; half <= 260; half++ {
			edges = append(edges, float32(float64(half)*limit/254))
		}
		m := newMaker()
		y := m.Try(Quantize(m.fed(testkit.Tensor(edges, len(edges))), limit))
		require.True(t, m.export(t, r, y, onnx.Options{}).agrees(t, 0))
	}
}

func TestAPlaceOutOfRangeFailsTheModelToo(t *testing.T) {
	m := newMaker()
	y := m.Try(IndexSelect(m.weight(3), m.fed(testkit.Tensor([]int64{0}, 1)), 0))
	model := m.export(t, onnxkit.Runtime(t), y, onnx.Options{})
	for _, place := range []float64{-1, 3} {
		_, err := exec.Eval(y, exec.Feed{m.inputs[0]: testkit.Tensor([]int64{int64(place)}, 1)})
		require.Error(t, err)
		index := ir.TensorOf(ir.Type{DType: ir.Int64, Shape: ir.Shape{1}}, place)
		require.ErrorContains(t, model.session.Run(ort.Tensors{"x0": index}, ort.Tensors{"y": ir.NewTensor(ir.Type{Shape: ir.Shape{1}})}), "out of data bounds")
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	m := newMaker()
	x, unfed := m.input(1, 2, 6, 6), m.Input("unfed", tensor.Float32, 1)
	y := m.Try(Neg(x))
	custom := graph.Custom{
		Label: "mine", Shape: func(in []ir.Shape) (ir.Shape, error) { return in[0], nil },
		Forward: func(graph.Array, []graph.Array) error { return nil },
	}
	_, wide, err := MaxPool2DWithIndex(m.Input("wide", tensor.Float32, 1, 1, 1, 1<<20), PoolOptions{Kernel: two(1, 1<<19), Stride: two(1, 1)})
	require.NoError(t, err)
	for message, c := range map[string]struct {
		inputs  []*Node
		outputs onnx.Outputs
		target  string
	}{
		"there is no output":                            {m.inputs, nil, ""},
		"a node is nil":                                 {m.inputs, onnx.Outputs{"y": nil}, ""},
		"different graphs":                              {m.inputs, onnx.Outputs{"y": newMaker().input(1)}, ""},
		`which "x0" is not`:                             {m.inputs, onnx.Outputs{"x0": y}, ""},
		`which "" is not`:                               {m.inputs, onnx.Outputs{"": y}, ""},
		"is computed, so it cannot be an input":         {[]*Node{y}, onnx.Outputs{"y": y}, ""},
		`"unfed" has no value, and is not among`:        {m.inputs, onnx.Outputs{"y": m.Try(Add(x, unfed))}, ""},
		"mine has no form in ONNX":                      {m.inputs, onnx.Outputs{"y": m.Try(graph.Apply(custom, x))}, ""},
		`needs the value of "eddy training"`:            {[]*Node{x, m.Training()}, onnx.Outputs{"y": m.Try(Dropout(x, 0.5))}, ""},
		`there is no target "tpu"`:                      {m.inputs, onnx.Outputs{"y": y}, "tpu"},
		"bm has no adaptive pooling":                    {m.inputs, onnx.Outputs{"y": m.Try(AvgPool2D(x, PoolOptions{Adaptive: two(1, 2)}))}, "bm"},
		"over the limit of 2^26":                        {m.Leaves(graph.Input), onnx.Outputs{"y": wide}, "bm"},
		"ascend has no GridSample":                      {m.inputs, onnx.Outputs{"y": m.Try(Warp(x, x, WarpOptions{}))}, "ascend"},
		"tensorrt takes no float64":                     {m.inputs, onnx.Outputs{"y": m.Try(Cast(x, tensor.Float64))}, "tensorrt"},
		"ascend does not interpolate with AlignCorners": {m.inputs, onnx.Outputs{"y": m.Try(Interpolate(x, InterpolateOptions{Size: two(3, 3), AlignCorners: true}))}, "ascend"},
	} {
		_, err := onnx.Export(c.inputs, c.outputs, onnx.Options{Target: c.target})
		require.ErrorContains(t, err, message)
	}
}
