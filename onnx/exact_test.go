package onnx_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/exact"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

func TestConversionsAreExactOrErrors(t *testing.T) {
	r, check := onnxkit.Runtime(t), checked(t)
	for name, c := range exact.Cases() {
		t.Run(name, func(t *testing.T) {
			inputs, y := c.Graph(t)
			m := &maker{graph.Wrap(y.Graph()), inputs}
			model := check(m.export(t, r, y, onnx.Options{}))
			feed, result := ort.Tensors{}, ir.NewTensor(m.Expr(y).Type)
			for _, input := range inputs {
				value, _, err := values.Read(input.Value())
				require.NoError(t, err)
				feed[input.Name()] = value
			}
			err := model.session.Run(feed, ort.Tensors{"y": result})
			if c.Failure != "" {
				c.Failure = "out_of_range" // A runtime gives only the name of the node that failed.
			}
			c.Check(t, values.Dense(result, values.Dtype(result.DType)), err)
		})
	}
}

func TestEmptyAxesAreExported(t *testing.T) {
	r, check := onnxkit.Runtime(t), checked(t)
	empty := func(shape ...int) *tensor.Dense { return testkit.Tensor([]float32{}, shape...) }

	m := newMaker()
	past, present := m.fed(empty(0, 3)), m.input(1, 3)
	model := check(m.export(t, r, m.Try(Softmax(m.Try(Concat(0, past, present)), 0)), onnx.Options{}))
	require.True(t, model.agrees(t, 1e-6))
	require.True(t, model.agrees(t, 1e-6, noise(3, 4, 3)), "an axis that is only joined to another stays free")

	m = newMaker()
	x := m.input(2, 3)
	nothing := m.Try(Exp(m.Try(Slice(x, 0, 2, End))))
	model = check(m.export(t, r, m.Try(Add(x, m.Try(Sum(nothing, ReduceOptions{Axes: []int{0}})))), onnx.Options{}))
	require.Equal(t, []int{2, 3}, model.Inputs[0].Shape, "the slice is empty at this length only")
	require.True(t, model.agrees(t, 1e-6))
	require.True(t, check(m.export(t, r, nothing, onnx.Options{})).agrees(t, 0))

	m = newMaker()
	model = check(m.export(t, r, m.Try(Linear(m.Try(ReLU(m.input(2, 3))), m.weight(4, 3), m.weight(4))), onnx.Options{}))
	require.True(t, model.agrees(t, 0, empty(0, 3)), "a free axis may be empty")
}
