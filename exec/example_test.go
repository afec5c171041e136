package exec_test

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// One machine serves any length of input.
func Example() {
	g := graph.New()
	x := g.Input("x", tensor.Float32, 2)
	mean := g.Try(nodes.Mean(x, nodes.ReduceOptions{}))
	m, err := exec.New(g)
	if err != nil {
		log.Fatal(err)
	}
	for _, values := range [][]float32{{1, 2}, {1, 2, 3, 10}} {
		results, err := m.Run(context.Background(), exec.Feed{x: tensor.New(tensor.WithBacking(values))}, mean)
		fmt.Println(results[0], err)
	}
	// Output:
	// 1.5 <nil>
	// 4 <nil>
}
