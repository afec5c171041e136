package gradcheck_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

func sameShape(in []ir.Shape) (ir.Shape, error) { return in[0], nil }

// smear is y[i] = x[i] + x[i+1]/2, around the end too. give passes a gradient to element i.
func smear(give func(result []float64, i int, share float64)) graph.Custom {
	return graph.Custom{
		Label: "smear", Shape: sameShape,
		Forward: func(out graph.Array, in []graph.Array) error {
			for i, x := range in[0].Data {
				out.Data[i] = x + in[0].Data[(i+1)%len(out.Data)]/2
			}
			return nil
		},
		Backward: func(result graph.Array, _ int, _ []graph.Array, grad graph.Array) error {
			for i, g := range grad.Data {
				give(result.Data, i, g)
				give(result.Data, (i+1)%len(result.Data), g/2)
			}
			return nil
		},
	}
}

// bury puts an op in the middle of a float32 network of twelve convolutions.
func bury(o op.Op) (loss, buried *graph.Node) {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 2, 3, 12, 12)
	for i := range 12 {
		x = nn.Sequential{&nn.Conv2D{Name: fmt.Sprint(i), Out: 8, Kernel: 3, Padding: 1}, nn.ReLU()}.Apply(x)
		if i == 5 {
			buried = g.Try(graph.Apply(o, x))
			x = buried
		}
	}
	return g.Try(nodes.Mean(nn.MaxPool(2).Apply(x), nodes.ReduceOptions{})), buried
}

func TestPlantedFaultsAreFoundAndNamed(t *testing.T) {
	const corner = 8*12*12 - 1
	faults := map[string]func(result []float64, i int, share float64){
		"wrong sign":     func(result []float64, i int, share float64) { result[i] -= share },
		"missing factor": func(result []float64, i int, share float64) { result[i] += share * 0.999 },
		"overwrite":      func(result []float64, i int, share float64) { result[i] = share },
		"border element": func(result []float64, i int, share float64) {
			if i != corner {
				result[i] += share
			}
		},
	}
	for seed := range uint64(3) {
		loss, _ := bury(smear(func(result []float64, i int, share float64) { result[i] += share }))
		gradcheck.Test(t, loss, gradcheck.Options{Seed: seed})
		for name, give := range faults {
			loss, buried := bury(smear(give))
			report, err := gradcheck.Check(loss, gradcheck.Options{Seed: seed})
			require.NoError(t, err)
			require.Len(t, report.Failures, 1, name)
			failure := report.Failures[0]
			require.Same(t, buried, failure.Node, name)
			require.Zero(t, failure.Input)
			require.Regexp(t, `smear \(node \d+\) built at .*gradcheck_test.go:\d+, input 0, index \[.*\]: analytic .*, numeric `, failure.String())
			switch name {
			case "border element":
				require.Equal(t, []int{0, 7, 11, 11}, failure.Index)
				require.Zero(t, failure.Analytic)
			case "wrong sign":
				require.InEpsilon(t, -failure.Numeric, failure.Analytic, 1e-4)
			}
		}
	}
}

func cube(gradient func(b graph.Backward, _ int) *graph.Expr) graph.Custom {
	return graph.Custom{Label: "cube", Shape: sameShape, Gradient: gradient, Forward: func(out graph.Array, in []graph.Array) error {
		for i, x := range in[0].Data {
			out.Data[i] = x * x * x
		}
		return nil
	}}
}

func TestAFaultOfTheSecondOrderAlone(t *testing.T) {
	g := graph.New()
	square := graph.Custom{Label: "square", Shape: sameShape, Gradient: func(b graph.Backward, _ int) *graph.Expr { return b.Grad.Mul(b.In[0]) }}
	square.Forward = func(out graph.Array, in []graph.Array) error {
		for i, x := range in[0].Data {
			out.Data[i] = x * x
		}
		return nil
	}
	y := g.Try(graph.Apply(cube(func(b graph.Backward, _ int) *graph.Expr { return b.Grad.Mul(b.In[0].Apply(square)).Scale(3) }), g.Input("x", tensor.Float32, 4)))
	gradcheck.Test(t, y, gradcheck.Options{})
	report, err := gradcheck.Check(y, gradcheck.Options{Order: 2})
	require.NoError(t, err)
	require.Len(t, report.Failures, 1)
	require.Same(t, y, report.Failures[0].Node)
	require.ErrorContains(t, report.Err(), "order 2: square in the gradient of cube")
}

func TestAForgottenGradientIsAFault(t *testing.T) {
	g := graph.New()
	y := g.Try(graph.Apply(cube(func(graph.Backward, int) *graph.Expr { return nil }), g.Input("x", tensor.Float64, 4)))
	report, err := gradcheck.Check(y, gradcheck.Options{})
	require.NoError(t, err)
	require.ErrorContains(t, report.Err(), `input 0 (input "x")`)
}

func TestKinksAreReportedNotFailed(t *testing.T) {
	for name, build := range map[string]func(g *graph.Graph, x *graph.Node) (*graph.Node, error){
		"ReLU at 0": func(_ *graph.Graph, x *graph.Node) (*graph.Node, error) { return nodes.ReLU(x) },
		"max-pool tie": func(_ *graph.Graph, x *graph.Node) (*graph.Node, error) {
			return nodes.MaxPool2D(x, nodes.PoolOptions{Kernel: [2]int{2, 2}})
		},
		"warp on a pixel boundary": func(g *graph.Graph, x *graph.Node) (*graph.Node, error) {
			return nodes.Warp(g.Input("image", tensor.Float32, 1, 3, 2, 2), x, nodes.WarpOptions{})
		},
	} {
		g := graph.New()
		y := g.Try(build(g, g.InputOf("x", testkit.Tensor([]float32{0.5, 0, -1.25, 0.5, 0.3, 0.7, 0.2, 0.1}, 1, 2, 2, 2))))
		report, err := gradcheck.Check(g.Try(nodes.Sin(y)), gradcheck.Options{Order: 2})
		require.NoError(t, err)
		require.NoError(t, report.Err(), name)
		require.True(t, report.FullJacobian)
		require.Len(t, report.Kinks, 1, name)
		require.Same(t, y, report.Kinks[0].Node, name)
	}
}

func TestChecksThatCannotBeMade(t *testing.T) {
	g := graph.New()
	x := g.InputOf("x", testkit.Tensor([]float32{-1, 1}, 2))
	size := len(g.AllNodes())
	for want, check := range map[string]func() (*gradcheck.Report, error){
		"NaN":           func() (*gradcheck.Report, error) { return gradcheck.Check(g.Try(nodes.Log(x)), gradcheck.Options{}) },
		"Order must be": func() (*gradcheck.Report, error) { return gradcheck.Check(x, gradcheck.Options{Order: 3}) },
		`"abacus"`: func() (*gradcheck.Report, error) {
			return gradcheck.Check(g.Try(nodes.Exp(x)), gradcheck.Options{Device: "abacus"})
		},
		"nil": func() (*gradcheck.Report, error) { return gradcheck.Check(nil, gradcheck.Options{}) },
	} {
		_, err := check()
		require.ErrorContains(t, err, want)
	}
	require.Len(t, g.AllNodes(), size+2, "checking adds no nodes")
}
