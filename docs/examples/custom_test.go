package examples

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

var runningSum = graph.Custom{
	Label: "running_sum",
	Shape: func(in []ir.Shape) (ir.Shape, error) {
		if len(in) != 1 || len(in[0]) != 1 {
			return nil, errors.New("takes one vector")
		}
		return in[0], nil
	},
	Forward: func(out graph.Array, in []graph.Array) error {
		sum := 0.0
		for i, x := range in[0].Data {
			sum += x
			out.Data[i] = sum
		}
		return nil
	},
	Backward: func(result graph.Array, _ int, _ []graph.Array, grad graph.Array) error {
		sum := 0.0
		for i := len(grad.Data) - 1; i >= 0; i-- {
			sum += grad.Data[i]
			result.Data[i] = sum
		}
		return nil
	},
}

func Example_customOp() {
	g := graph.New()
	x := g.InputOf("x", tensor.New(tensor.WithBacking([]float32{1, 2, 3})))
	y, err := graph.Apply(runningSum, x)
	check(err)
	value, err := exec.Eval(y, nil)
	check(err)
	fmt.Println(value.Data())
	// Output: [1 3 6]
}

var arcTangent = graph.Custom{
	Label: "atan",
	Shape: func(in []ir.Shape) (ir.Shape, error) { return in[0], nil },
	Forward: func(out graph.Array, in []graph.Array) error {
		for i, x := range in[0].Data {
			out.Data[i] = math.Atan(x)
		}
		return nil
	},
	Gradient: func(b graph.Backward, _ int) *graph.Expr {
		x := b.In[0]
		return b.Grad.Div(x.Mul(x).Shift(1))
	},
}

func TestArcTangent(t *testing.T) {
	g := graph.New()
	y := g.Try(graph.Apply(arcTangent, g.Input("x", tensor.Float32, 2, 3)))
	gradcheck.Test(t, y, gradcheck.Options{Order: 2})
}

func Example_report() {
	wrong := arcTangent
	wrong.Gradient = func(b graph.Backward, _ int) *graph.Expr { return b.Grad.Div(b.In[0].Shift(1)) }

	g := graph.New()
	x := g.InputOf("x", tensor.New(tensor.WithBacking([]float32{-1, 0, 1, 2})))
	y := g.Try(nodes.Exp(g.Try(graph.Apply(wrong, g.Try(nodes.ReLU(x))))))
	report, err := gradcheck.Check(y, gradcheck.Options{})
	check(err)
	for _, kink := range report.Kinks {
		fmt.Println("kink in", kink.Node.Op(), "at", kink.Index)
	}
	for _, f := range report.Failures {
		fmt.Printf("%v is wrong at %v, by a factor of %.3f\n", f.Node.Op(), f.Index, f.Analytic/f.Numeric)
	}
	// Output:
	// kink in leaky_relu at [1]
	// atan is wrong at [3], by a factor of 1.667
}

func TestCustomOpsRunOnAllThreeMachines(t *testing.T) {
	for _, machine := range []string{"executor", "tape", "lisp"} {
		g := graph.New()
		x := g.InputOf("x", tensor.New(tensor.WithBacking([]float32{1, 1, 1})))
		cost := gorgonia.Must(gorgonia.Sum(g.Try(graph.Apply(arcTangent, g.Try(graph.Apply(runningSum, x))))))
		var vm gorgonia.VM = gorgonia.NewLispMachine(g.ExprGraph)
		if machine != "lisp" {
			_, err := gorgonia.Grad(cost, x)
			require.NoError(t, err)
			vm = exec.NewVM(g.ExprGraph)
			if machine == "tape" {
				vm = gorgonia.NewTapeMachine(g.ExprGraph)
			}
		}
		require.NoError(t, vm.RunAll(), machine)
		gradient, err := x.Grad()
		require.NoError(t, err)
		require.InDeltaSlice(t, []float32{0.8, 0.3, 0.1}, gradient.Data(), 1e-6, machine)
	}
}
