package examples

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
)

func Example_oneLine() {
	g := gorgonia.NewGraph()
	w := gorgonia.NewScalar(g, gorgonia.Float64, gorgonia.WithName("w"), gorgonia.WithValue(0.0))
	y := gorgonia.NewScalar(g, gorgonia.Float64, gorgonia.WithName("y"))
	cost := gorgonia.Must(gorgonia.Square(gorgonia.Must(gorgonia.Sub(w, y))))
	_, err := gorgonia.Grad(cost, w)
	check(err)

	vm := exec.NewVM(g, gorgonia.BindDualValues(w)) // was gorgonia.NewTapeMachine
	solver := gorgonia.NewVanillaSolver(gorgonia.WithLearnRate(0.25))
	for range 3 {
		check(gorgonia.Let(y, 8.0))
		check(vm.RunAll())
		check(solver.Step(gorgonia.NodesToValueGrads(gorgonia.Nodes{w})))
		vm.Reset()
	}
	fmt.Println(w.Value(), cost.Value())
	// Output: 7 4
}

func Example_secondDerivative() {
	x := gorgonia.NewScalar(gorgonia.NewGraph(), gorgonia.Float64, gorgonia.WithName("x"), gorgonia.WithValue(2.0))
	first, err := autodiff.Grad(gorgonia.Must(gorgonia.Cube(x)), x)
	check(err)
	second, err := autodiff.Grad(first[0], x)
	check(err)
	value, err := exec.Eval(second[0], nil)
	check(err)
	fmt.Println(value)
	// Output: 12
}
