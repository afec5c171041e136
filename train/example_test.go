package train_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/train"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A classifier learns which of two numbers is the larger.
func Example() {
	dir, err := os.MkdirTemp("", "run")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	g := graph.New()
	x, label := g.Input("x", tensor.Float32, 1, 2), g.Input("label", tensor.Int32, 1)
	loss := g.Try(nodes.CrossEntropy((&nn.Linear{Name: "fit", Out: 2}).Apply(x), label))
	data := train.Shuffled(1, 2, func(class int, random *rand.Rand) ([]tensor.Tensor, error) {
		point := []float32{random.Float32(), random.Float32()}
		point[class]++
		return []tensor.Tensor{tensor.New(tensor.WithBacking(point)), tensor.New(tensor.FromScalar(int32(class)))}, nil
	})

	folder := train.Folder{Dir: dir}
	run, err := folder.Create(nil)
	check(err)
	check(run.Train(context.Background(), train.Job{
		Loss: loss, Optimiser: optim.Options{Rate: 0.1}, Inputs: []*graph.Node{x, label}, Data: data, Steps: 100, Batch: 8,
	}))
	check(run.Close())

	records, err := folder.Records()
	check(err)
	fmt.Println(len(records), records[9].Step(), records[9]["loss"] < 0.1)
	// Output: 10 100 true
}
