package nodes_test

import (
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

func Example() {
	g := graph.New()
	image := g.InputOf("image", tensor.New(tensor.WithShape(1, 1, 1, 2), tensor.WithBacking([]float32{0, 4})))
	wider := g.Try(nodes.Interpolate(image, nodes.InterpolateOptions{Method: nodes.Bilinear, Size: [2]int{1, 4}}))
	value, err := exec.Eval(wider, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(value.Data())
	// Output: [0 1 3 4]
}
