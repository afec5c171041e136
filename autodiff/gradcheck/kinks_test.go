package gradcheck_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

func TestAWarpByAFlowOfZerosHasKinksAndNoFault(t *testing.T) {
	for seed := range uint64(4) {
		g := graph.New()
		image, flow := g.Input("image", tensor.Float32, 1, 3, 64, 64), g.Param("flow", graph.Zeros, tensor.Float32, 1, 2, 64, 64)
		report, err := gradcheck.Check(g.Try(nodes.Warp(image, flow, nodes.WarpOptions{})), gradcheck.Options{Seed: seed})
		require.NoError(t, err)
		require.NoError(t, report.Err(), "seed %d", seed)
		require.Len(t, report.Kinks, 1)
	}
}

type formula func(a, b *graph.Expr) *graph.Expr

// check checks a formula of two parameters, which each have two square channels.
func (f formula) check(t *testing.T, init graph.Initialiser, side int, o gradcheck.Options) error {
	g := graph.New()
	g.Seed(o.Seed)
	a, b := g.Param("a", init, tensor.Float64, 1, 2, side, side), g.Param("b", init, tensor.Float64, 1, 2, side, side)
	y := g.Try(graph.Build(func(in []*graph.Expr) *graph.Expr { return f(in[0], in[1]) }, a, b))
	report, err := gradcheck.Check(y, o)
	require.NoError(t, err)
	return report.Err()
}

func relu(x *graph.Expr) *graph.Expr { return x.Apply(op.LeakyReLU{}) }

func extreme(fold ir.Binary, x *graph.Expr) *graph.Expr {
	return x.Apply(op.Reduce{Fold: fold, Axes: []int{1, 3}})
}

func TestNoKinkRaisesAFalseAlarm(t *testing.T) {
	formulas := map[string]formula{
		"bends that cancel":      func(a, b *graph.Expr) *graph.Expr { return relu(a).Sub(relu(b)) },
		"a kink along no axis":   func(a, b *graph.Expr) *graph.Expr { return a.Zip(ir.Min, b).Zip(ir.Max, a.Scalar(0)) },
		"an odd kink":            func(a, _ *graph.Expr) *graph.Expr { return extreme(ir.Max, a).Add(extreme(ir.Min, a)) },
		"a length of 0":          func(a, b *graph.Expr) *graph.Expr { return a.Sub(b).Mul(a.Sub(b)).Sum(1).Apply(op.Root{}) },
		"a sum of kinks":         func(a, b *graph.Expr) *graph.Expr { return a.Map(ir.Abs).Sub(relu(b)).Total() },
		"a product with a jump":  func(a, b *graph.Expr) *graph.Expr { return a.Map(ir.Floor).Mul(b) },
		"a warp by whole pixels": func(a, b *graph.Expr) *graph.Expr { return a.Apply(op.GridSample{Coordinates: ir.Displacement}, b) },
		"a warp of a warp": func(a, b *graph.Expr) *graph.Expr {
			return a.Apply(op.GridSample{Coordinates: ir.Displacement}, b).Apply(op.GridSample{Coordinates: ir.Displacement}, b).Map(ir.Sin)
		},
	}
	wholeNumbers := graph.Draw(func(r *rand.Rand) float64 { return math.Round(r.NormFloat64()) })
	for name, f := range formulas {
		for i, init := range []graph.Initialiser{graph.Zeros, wholeNumbers} {
			for _, side := range []int{2, 24} { // The first has its whole Jacobian checked.
				for seed := range uint64(2) {
					err := f.check(t, init, side, gradcheck.Options{Seed: seed, Order: 2})
					require.NoError(t, err, "%s, values %d, side %d, seed %d", name, i, side, seed)
				}
			}
		}
	}
}

func TestNoFalseAlarmInANetworkOnABlackImage(t *testing.T) {
	for seed := range uint64(3) {
		g := graph.New()
		y := nn.Sequential{
			&nn.Conv2D{Name: "a", Out: 4, Kernel: 3, Padding: 1}, nn.LeakyReLU(0.1), nn.MaxPool(2),
			&nn.Conv2D{Name: "b", Out: 4, Kernel: 3, Padding: 1}, nn.ReLU(),
		}.Apply(g.Param("image", graph.Zeros, tensor.Float32, 1, 3, 16, 16))
		gradcheck.Test(t, y, gradcheck.Options{Seed: seed, Order: 2})
	}
}

// This is x, whose slope is 1 everywhere, but its gradient at 0 is 0.
func identityOfKinks(x *graph.Expr) *graph.Expr { return relu(x).Sub(relu(x.Map(ir.Neg))) }

func TestASmoothFunctionOfKinkedPiecesIsStillHeldToItsDerivative(t *testing.T) {
	var alone formula = func(a, b *graph.Expr) *graph.Expr { return identityOfKinks(a.Add(b)) }
	var besideAKink formula = func(a, b *graph.Expr) *graph.Expr { return identityOfKinks(a).Add(relu(b)) }
	require.ErrorContains(t, alone.check(t, graph.Zeros, 2, gradcheck.Options{}), "the graph as a whole")
	require.ErrorContains(t, alone.check(t, graph.Zeros, 24, gradcheck.Options{}), "the graph as a whole")
	require.ErrorContains(t, besideAKink.check(t, graph.Zeros, 2, gradcheck.Options{}), "the graph as a whole")
}
