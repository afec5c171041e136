package examples

import (
	"context"
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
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

func Example_anotherBatchSize() {
	g := gorgonia.NewGraph()
	variable := func(name string, shape ...int) *gorgonia.Node {
		return gorgonia.NewTensor(g, gorgonia.Float32, len(shape), gorgonia.WithName(name), gorgonia.WithShape(shape...), gorgonia.WithInit(gorgonia.Ones()))
	}
	x := variable("x", 32, 1, 4, 4)
	features := gorgonia.Must(gorgonia.Conv2d(x, variable("filters", 2, 1, 3, 3), tensor.Shape{3, 3}, nil, []int{1, 1}, nil))
	features, _, _, _, err := gorgonia.BatchNorm(features, variable("scale", 1, 2, 1, 1), variable("bias", 1, 2, 1, 1), 0.1, 0)
	check(err)
	prediction := gorgonia.Must(gorgonia.Reshape(features, tensor.Shape{32, 8}))
	oneSample := tensor.Ones(tensor.Float32, 1, 1, 4, 4)

	m, err := exec.New(g)
	check(err)
	graph.Wrap(g).SetTraining(false)
	out, err := m.Run(context.Background(), exec.Feed{x: oneSample}, prediction)
	check(err)
	fmt.Println(out[0].Shape(), out[0].Data())
	// Output: (1, 8) [10 10 10 10 10 10 10 10]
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
