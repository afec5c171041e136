package examples

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

func Example_architecture() {
	g := graph.New()
	x := g.Leaf(graph.Input, "x", graph.Normal(1), tensor.Float32, 32, 8)
	w := g.Param("w", graph.Normal(1), tensor.Float32, 16, 8)
	b := g.Param("b", graph.Zeros, tensor.Float32, 16)
	y := g.Try(nodes.ReLU(g.Try(nodes.Linear(x, w, b))))
	loss := g.Try(nodes.Sum(y, nodes.ReduceOptions{}))
	gradients, err := autodiff.Grad(loss, w, b)
	check(err)

	m, err := exec.New(g)
	check(err)
	for _, fetch := range [][]*graph.Node{{y}, append(gradients, loss)} {
		placement, err := m.Placement(nil, fetch...)
		check(err)
		fmt.Println(placement.Partitions[0].Ops)
	}
	// Output:
	// [matmul+add+gate]
	// [matmul add+gate+reduce_add+gate+reduce_add matmul]
}
