package graph_test

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

func Example() {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 8, 3)
	w := g.Param("w", graph.He, tensor.Float32, 2, 3)
	y := g.Try(nodes.ReLU(g.Try(nodes.Linear(x, w, nil))))
	fmt.Println(y.Shape(), g.Params()[0].Name(), g.Err())
	// Output: (8, 2) w <nil>
}
