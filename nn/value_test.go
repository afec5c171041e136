package nn_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

func dense(data []float64, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

func evaluate(t *testing.T, v nn.Value, feed exec.Feed) gorgonia.Value {
	t.Helper()
	result, err := exec.Eval(v.Node(), feed)
	require.NoError(t, err)
	return result
}

func TestFormulasMixValuesNodesAndNumbers(t *testing.T) {
	g := graph.New()
	node := gorgonia.NewVector(g.ExprGraph, tensor.Float64, gorgonia.WithName("x"), gorgonia.WithValue(dense([]float64{1, 2, 4}, 3)))
	x := nn.Of(node)
	for _, c := range []struct {
		got  nn.Value
		want []float64
	}{
		{x.RSub(1).Mul(node).Add(0.5), []float64{0.5, -1.5, -11.5}},
		{x.RDiv(8).Sub(x).Div(float32(2)), []float64{3.5, 1, -1}},
		{x.Pow(2).Minimum(10).Maximum(x.Const([]float64{3, 0, 0}, 3)), []float64{3, 4, 10}},
		{x.Where(x.Less(4), -1), []float64{1, 2, -1}},
		{x.AtMost(2).Add(x.AtLeast(2)).Add(x.Greater(2)).Add(x.Equal(1)), []float64{2, 2, 2}},
		{x.Mul(x.Size(0)).Add(gorgonia.NewConstant(1.0)), []float64{4, 7, 13}},
		{x.Through(nn.Func(gorgonia.Square)).Sub(x.MaxKeep(0)), []float64{-3, 0, 12}},
	} {
		require.Equal(t, c.want, evaluate(t, c.got, nil).Data())
	}
}

func TestSizesFollowWhatIsFed(t *testing.T) {
	x := nn.Input(graph.New(), "x", tensor.Float64, 1, 2)
	rows, columns := x.Size(0), x.Size(-1)
	feed := exec.Feed{x.Node(): dense([]float64{1, 2, 3, 4, 5, 6, 7, 8}, 2, 4)}
	for _, c := range []struct {
		got  nn.Value
		want *tensor.Dense
	}{
		{x.Reshape(x.Shape()[:1], 2, columns.Div(2)).Sum(1), dense([]float64{4, 6, 12, 14}, 2, 2)},
		{x.Narrow(1, columns.Sub(rows), rows), dense([]float64{3, 4, 7, 8}, 2, 2)},
		{x.Sum(1).Div(columns), dense([]float64{2.5, 6.5}, 2)},
		{x.NewFull(9, rows.Mul(2), 1), dense([]float64{9, 9, 9, 9}, 4, 1)},
		{nn.Arange(1, columns, 2).Cast(tensor.Float64).Expand(rows, columns.Div(2)), dense([]float64{1, 3, 1, 3}, 2, 2)},
	} {
		got := evaluate(t, c.got, feed)
		require.Equal(t, c.want.Shape(), got.Shape())
		require.Equal(t, c.want.Data(), got.Data())
	}
}

func TestAValueCarriesItsFirstError(t *testing.T) {
	for want, fail := range map[string]func(x nn.Value) nn.Value{
		"do not fill":                    func(x nn.Value) nn.Value { return x.Add(x.Reshape(5)) },
		"0.5 is no int64":                func(x nn.Value) nn.Value { return x.Size(0).Mul(0.5) },
		"an int or a Value, but is a st": func(x nn.Value) nn.Value { return x.Reshape("2", -1) },
		"must be an integer scalar":      func(x nn.Value) nn.Value { return x.Reshape(x.Sum(), -1) },
		"a node is nil":                  func(x nn.Value) nn.Value { return x.Mul(nn.Value{}) },
		"to Through is nil":              func(x nn.Value) nn.Value { return x.Through(nn.ReLU(), nil) },
		"2 numbers do not fill":          func(x nn.Value) nn.Value { return x.Const([]float64{1, 2}, 3) },
		"split":                          func(x nn.Value) nn.Value { return x.Split(1, 1, 1, 7)[2] },
		"cannot also be":                 func(x nn.Value) nn.Value { return x.Param("p", graph.Zeros, 2).Param("p", graph.Zeros, 3) },
		"2 heads do not divide 3":        func(x nn.Value) nn.Value { return x.Unsqueeze(0).Through(&nn.MultiHeadAttention{Name: "a", Heads: 2}) },
		"[batch, steps, features]":       func(x nn.Value) nn.Value { return x.Through(&nn.GRU{Name: "g", Hidden: 2}) },
	} {
		g := graph.New()
		failed := fail(nn.Input(g, "x", tensor.Float32, 2, 3))
		y := nn.Concat(0, failed.Chunk(0, 3)[2], failed.Unbind(0)[50].Dropout(7)).Reshape(failed.Shape()[3], -1).Through(&nn.LSTM{Name: "l", Hidden: 2})
		require.ErrorContains(t, y.Err(), want)
		require.ErrorContains(t, g.Err(), want)
	}
}

func line() int {
	_, _, n, _ := runtime.Caller(1)
	return n
}

func TestErrorsShowTheCallsAndTheLayer(t *testing.T) {
	var inner int
	block := nn.Named("encoder", nn.Sequential{nn.ReLU(), nn.Forward(func(x nn.Value) nn.Value {
		inner = line() + 1
		return x.Reshape(6)
	})})
	for _, built := range []int{2, 3} { // The first fails when it is fed, and the second while it is built.
		x := nn.Input(graph.New(), "x", tensor.Float64, built, 3)
		y, outer := x.Through(block), line()
		_, err := exec.Eval(y.Node(), exec.Feed{x.Node(): dense(make([]float64, 3), 1, 3)})
		require.ErrorContains(t, err, fmt.Sprintf(`value_test.go:%d, called from value_test.go:%d, in layer "encoder.1"`, inner, outer))
	}
}
