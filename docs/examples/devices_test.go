package examples

import (
	"context"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

func Example_devices() {
	const gpu = "cpu" // so that this runs anywhere
	g := graph.New()
	x := g.InputOf("x", testkit.Random[float32](1, 1, 3, 8, 8))

	var features *graph.Node
	g.On(gpu, func() { // all that is built inside
		features = (&nn.Conv2D{Name: "conv", Out: 16, Kernel: 3}).Apply(x)
	})
	y := g.Try(nodes.Softmax(features, 1))
	check(g.Place("cpu", y)) // one node

	m, err := exec.New(g) // or exec.New(g, exec.On(gpu)), for the whole model
	check(err)
	placement, err := m.Placement(nil, y)
	check(err)

	fmt.Println(placement.Partitions)
	// Output: [{cpu [transpose conv softmax transpose]}]
}

func Example_stage() {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 2)
	y := g.Try(nodes.Neg(x))
	m, err := exec.New(g)
	check(err)
	ctx, batch := context.Background(), testkit.Tensor([]float32{1, 2}, 2)

	stage := m.Stage()
	feed, err := stage.Load(exec.Feed{x: batch}) // from any goroutine, while a run goes on
	check(err)
	results, err := stage.Run(ctx, feed, y) // or m.Run, to get them on the host
	check(err)

	fmt.Println(results[0].Data())
	check(stage.Close())
	// Output: [-1 -2]
}
