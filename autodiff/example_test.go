package autodiff_test

import (
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

func Example() {
	g := graph.New()
	x := g.Param("x", graph.Fill(3), tensor.Float64)
	gradients, err := autodiff.Grad(g.Try(nodes.Square(x)), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(exec.Eval(gradients[0], nil))
	// Output: 6 <nil>
}
