package gradcheck_test

import (
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

func Example() {
	g := graph.New()
	y := g.Try(nodes.Tanh(g.Input("x", tensor.Float32, 2, 3)))
	report, err := gradcheck.Check(y, gradcheck.Options{Order: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.FullJacobian, report.Err())
	// Output: true <nil>
}
