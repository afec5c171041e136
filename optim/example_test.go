package optim_test

import (
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

func Example() {
	g := graph.New()
	w := g.Param("w", graph.Fill(4), tensor.Float64)
	loss := g.Try(nodes.Square(w))
	sgd, err := optim.Minimise(loss, optim.Options{Method: optim.SGD{}, Rate: 0.25})
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if _, err := exec.Eval(sgd.Step, nil); err != nil {
			log.Fatal(err)
		}
		fmt.Println(w.Value())
	}
	// Output:
	// 2
	// 1
	// 0.5
}
