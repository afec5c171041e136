package exec_test

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
)

// tapeLike has the methods that the tape machine and the VM share.
type tapeLike interface {
	G.VM
	Let(*G.Node, any) error
	Set(a, b *G.Node) error
	DoWork() error
}

type newMachine func(*G.ExprGraph, ...G.VMOpt) tapeLike

// onBoth runs a test on the tape machine, which shows that it expects the right things, and on the VM.
func onBoth(t *testing.T, test func(t *testing.T, machine newMachine)) {
	t.Run("tape", func(t *testing.T) {
		test(t, func(g *G.ExprGraph, o ...G.VMOpt) tapeLike { return G.NewTapeMachine(g, o...) })
	})
	t.Run("eddy", func(t *testing.T) {
		test(t, func(g *G.ExprGraph, o ...G.VMOpt) tapeLike { return exec.NewVM(g, o...) })
	})
}

func variableOf(g *G.ExprGraph, name string, value *tensor.Dense) *G.Node {
	return G.NodeFromAny(g, value, G.WithName(name))
}

func vectorOf(g *G.ExprGraph, name string, elements ...float64) *G.Node {
	return variableOf(g, name, testkit.Tensor(elements, len(elements)))
}

func runOnce(t *testing.T, vm G.VM) {
	t.Helper()
	require.NoError(t, vm.RunAll())
	vm.Reset()
}

func gradientOf(t *testing.T, n *G.Node) G.Value {
	t.Helper()
	gradient, err := n.Grad()
	require.NoError(t, err)
	require.NotNil(t, gradient)
	return gradient
}

func differentiate(t *testing.T, cost *G.Node, wrt ...*G.Node) G.Nodes {
	t.Helper()
	gradients, err := G.Grad(cost, wrt...)
	require.NoError(t, err)
	return gradients
}

func TestReadRefreshesItsTargetInPlace(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		x := vectorOf(g, "x", 1, 2)
		square := must(G.Square(x))
		var vector, scalar G.Value
		own := testkit.Tensor([]float64{0, 0}, 2)
		var given G.Value = own
		G.Read(square, &vector)
		G.Read(must(G.Sum(square)), &scalar)
		G.Read(x, &given)
		vm := machine(g)
		runOnce(t, vm)
		heldElements, heldScalar, firstValue := vector.Data(), scalar, square.Value()
		require.NoError(t, vm.Let(x, testkit.Tensor([]float64{3, 4}, 2)))
		runOnce(t, vm)
		require.Equal(t, []float64{9, 16}, heldElements)
		require.Equal(t, 25.0, heldScalar.Data())
		require.Equal(t, []float64{3, 4}, own.Data())
		require.Equal(t, []float64{1, 4}, firstValue.Data())
	})
}

func TestAValueBelongsToWhoeverHoldsIt(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		x := G.NewMatrix(g, G.Float64, G.WithName("x"), G.WithShape(2, 3))
		w := variableOf(g, "w", testkit.Tensor([]float64{1, 0, 0, 1, 0, 0}, 3, 2))
		product := must(G.Mul(x, w))
		cost := must(G.Sum(product))
		differentiate(t, cost, w)
		vm := machine(g)
		var costs, gradients []G.Value
		for step := range 4 {
			k := float64(step + 1)
			require.NoError(t, vm.Let(x, testkit.Tensor([]float64{k, 2 * k, 0, 3 * k, 4 * k, 0}, 2, 3)))
			runOnce(t, vm)
			require.Equal(t, []float64{k, 2 * k, 3 * k, 4 * k}, testkit.Values(t, product.Value()))
			require.NoError(t, product.Value().(*tensor.Dense).T())
			costs = append(costs, cost.Value())
			gradients = append(gradients, gradientOf(t, w))
		}
		for step := range costs {
			require.Equal(t, 10*float64(step+1), costs[step].Data())
			require.Equal(t, 4*float64(step+1), testkit.Values(t, gradients[step])[0])
		}
		g.UnbindAllNonInputs()
		runOnce(t, vm)
		require.Equal(t, []float64{4, 8, 12, 16}, product.Value().Data())
	})
}

func TestInnerNodesHaveGradients(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		for name, c := range map[string]struct {
			options     func(x, inner *G.Node) []G.VMOpt
			accumulates bool
		}{
			"all":        {func(_, _ *G.Node) []G.VMOpt { return []G.VMOpt{G.BindDualValues()} }, true},
			"listed":     {func(_, inner *G.Node) []G.VMOpt { return []G.VMOpt{G.BindDualValues(inner)} }, true},
			"not listed": {func(x, _ *G.Node) []G.VMOpt { return []G.VMOpt{G.BindDualValues(x)} }, false},
			"no option":  {func(_, _ *G.Node) []G.VMOpt { return nil }, false},
		} {
			g := G.NewGraph()
			x := variableOf(g, "x", testkit.Tensor([]float64{1, 2, 3, 4}, 2, 2))
			inner := must(G.Mul(x, x))
			differentiate(t, must(G.Mean(must(G.HadamardProd(inner, variableOf(g, "c", testkit.Tensor([]float64{4, 8, 12, 16}, 2, 2)))))), x)
			vm := machine(g, c.options(x, inner)...)
			want := []float64{1, 2, 3, 4}
			for range 2 {
				runOnce(t, vm)
				require.Equal(t, want, gradientOf(t, inner).Data(), name)
				if c.accumulates {
					want = []float64{2, 4, 6, 8}
				}
			}
		}
	})
}

func TestANodeThatIsAlsoAStepOfAGradient(t *testing.T) {
	for _, size := range []int{3, 100_000} {
		for _, early := range []bool{true, false} {
			g := G.NewGraph()
			x := variableOf(g, "x", testkit.Random[float64](1, size))
			if early {
				must(G.Cos(x))
			}
			differentiate(t, must(G.Mean(must(G.Sin(x)))), x)
			cos := must(G.Cos(x))
			onTop := must(G.Square(cos))
			runOnce(t, exec.NewVM(g))
			want := math.Cos(testkit.Values(t, x.Value())[2])
			require.InDelta(t, want, cos.Value().Data().([]float64)[2], 1e-12)
			require.InDelta(t, want*want, onTop.Value().(*tensor.Dense).Float64s()[2], 1e-12)
		}
	}
}

func TestTheOtherMethods(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		x := vectorOf(g, "x", 2, 3)
		square := must(G.Square(x))
		vm := machine(g)
		runOnce(t, vm)
		require.NoError(t, vm.Set(x, square))
		runOnce(t, vm)
		require.Equal(t, []float64{16, 81}, square.Value().Data())
		require.NoError(t, vm.DoWork())

		other := G.NewGraph()
		stranger := must(G.Sin(must(G.Sin(vectorOf(other, "y", 1, 2)))))
		require.ErrorContains(t, vm.Set(x, stranger), "does not exist in this graph")
		require.ErrorContains(t, vm.Let(vectorOf(other, "z", 1, 2), x.Value()), "does not exist in this graph")
	})
	g := G.NewGraph()
	square := must(G.Square(vectorOf(g, "x", 2, 3)))
	tape, vm := G.NewTapeMachine(g), exec.NewVM(g)
	require.Equal(t, tape.Prog().String(), vm.Prog().String())
	require.Equal(t, tape.LocMap()[square].String(), vm.LocMap()[square].String())
	require.Nil(t, exec.NewVM(G.NewGraph()).Prog())
	require.ErrorContains(t, exec.NewVM(g, G.ExecuteFwdOnly()).RunAll(), "ExecuteFwdOnly")
}

func TestAPrecompiledFunctionRunsAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		x, w := vectorOf(g, "x", 1, 2), vectorOf(g, "w", 3, 4)
		unbound := G.NewVector(g, G.Float64, G.WithName("target"), G.WithShape(2))
		prediction := must(G.HadamardProd(x, w))
		cost := must(G.Sum(must(G.Square(must(G.Sub(prediction, unbound))))))
		differentiate(t, cost, w)
		program, registers, err := G.CompileFunction(g, G.Nodes{x}, G.Nodes{prediction})
		require.NoError(t, err)
		runOnce(t, machine(g, G.WithPrecompiled(program, registers), G.BindDualValues()))
		require.Equal(t, []float64{3, 8}, prediction.Value().Data())
		require.Nil(t, cost.Value())
	})
}

func TestAGraphOfLeavesAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		x := vectorOf(g, "x", 1, 2)
		runOnce(t, machine(g))
		require.Equal(t, []float64{1, 2}, x.Value().Data())
	})
}

func TestEachWatchLooksForItsOwnFault(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		run := func(mask float64, watch G.VMOpt) error {
			g := G.NewGraph()
			x := variableOf(g, "x", testkit.Tensor([]float64{1, 2}, 1, 2))
			masked := must(G.Add(must(G.Tanh(x)), variableOf(g, "mask", testkit.Tensor([]float64{0, mask}, 1, 2))))
			differentiate(t, must(G.Sum(must(G.Square(must(G.SoftMax(must(G.Square(must(G.Exp(masked)))))))))), x)
			return machine(g, watch).RunAll()
		}
		require.NoError(t, run(math.Inf(-1), G.WithNaNWatch()))
		require.Error(t, run(math.Inf(-1), G.WithInfWatch()))
		require.Error(t, run(math.NaN(), G.WithNaNWatch()))
		require.NoError(t, run(math.NaN(), G.WithInfWatch()))
	})
}

func TestWatchedNodesAreLogged(t *testing.T) {
	g := G.NewGraph()
	square := must(G.Square(vectorOf(g, "x", 2, 3)))
	must(G.Cube(square))
	var logged bytes.Buffer
	runOnce(t, exec.NewVM(g, G.WithLogger(log.New(&logged, "", 0)), G.WithWatchlist(square), G.WithValueFmt("%.1f")))
	require.Equal(t, fmt.Sprintf("%v\n[4.0  9.0]\n", square), logged.String())
}

func TestTensordotOfVectorsHasOneElement(t *testing.T) {
	onBoth(t, func(t *testing.T, machine newMachine) {
		g := G.NewGraph()
		dot := must(G.Tensordot([]int{0}, []int{0}, vectorOf(g, "a", 1, 2), vectorOf(g, "b", 3, 4)))
		runOnce(t, machine(g))
		require.Equal(t, tensor.Shape{1}, dot.Value().Shape())
		require.Equal(t, []float64{11}, dot.Value().Data())
	})
}

func TestAnUnsupportedTypeIsNamed(t *testing.T) {
	g := G.NewGraph()
	x := variableOf(g, "x", tensor.New(tensor.WithBacking([]int16{1, 2})))
	must(G.Concat(0, x, x))
	require.ErrorContains(t, exec.NewVM(g).RunAll(), `"x": element type int16 is not supported`)
}

func TestInputsThatGorgoniaHasMergedAreAnError(t *testing.T) {
	g := G.NewGraph()
	a, b := G.NodeFromAny(g, testkit.Tensor([]float64{1, 2}, 2)), G.NodeFromAny(g, testkit.Tensor([]float64{3, 4}, 2))
	must(G.Add(a, b))
	require.ErrorContains(t, exec.NewVM(g).RunAll(), "give each a name")

	g = G.NewGraph()
	unnamed := G.NodeFromAny(g, testkit.Tensor([]float64{1, 2}, 2))
	must(G.Add(must(G.Add(unnamed, unnamed)), must(G.Add(vectorOf(g, "x", 1, 2), vectorOf(g, "x", 1, 2)))))
	require.NoError(t, exec.NewVM(g).RunAll())
}
