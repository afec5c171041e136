package nn_test

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

func Example() {
	g := graph.New()
	classifier := nn.Sequential{
		&nn.Conv2D{Name: "conv", Out: 8, Kernel: 3, Padding: 1}, nn.ReLU(), nn.MaxPool(2),
		nn.Flatten(), &nn.Linear{Name: "head", Out: 10},
	}
	logits := classifier.Apply(g.Input("images", tensor.Float32, 4, 1, 28, 28))
	fmt.Println(logits.Shape(), len(g.Params()), g.Err())
	// Output: (4, 10) 4 <nil>
}
