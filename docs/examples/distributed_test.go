package examples

import (
	"context"
	"errors"
	"fmt"
	"os"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/dist"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/train"
)

func Example_distributed() {
	dir, err := os.MkdirTemp("", "run")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	ctx, g, device := context.Background(), graph.New(), "cpu"
	x := g.Input("x", tensor.Float32, 1, 3)
	job := train.Job{
		Loss: g.Try(nodes.Norm((&nn.Linear{Name: "fit", Out: 2}).Apply(x), nodes.ReduceOptions{})), Optimiser: optim.Options{Rate: 0.1},
		Inputs: []*graph.Node{x}, Steps: 20, Batch: 4,
		Data: func(i int) ([]tensor.Tensor, error) {
			return []tensor.Tensor{testkit.Random[float32](uint64(i), 3)}, nil
		},
	}

	check(dist.Run(func(world *dist.World) error {
		run, err := train.Folder{Dir: dir, Group: world}.Create(nil)
		if err != nil {
			return err
		}
		job.Machine = []exec.Option{exec.On(world.Device(device))}
		return errors.Join(run.Train(ctx, job), run.Close())
	}))

	records, err := train.Folder{Dir: dir}.Records()
	fmt.Println(len(records), err)
	// Output: 2 <nil>
}
