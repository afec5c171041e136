package examples

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/train"
)

func Example_loop() {
	dir, err := os.MkdirTemp("", "run")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	ctx, items := context.Background(), 100
	settings := struct {
		Seed uint64
		Rate float64
	}{1, 0.05}

	g := graph.New()
	x, y := g.Input("x", tensor.Float32, 1, 2), g.Input("y", tensor.Float32, 1, 1)
	loss := g.Try(nodes.MeanSquaredError((&nn.Linear{Name: "fit", Out: 1}).Apply(x), y))
	sums := func(item int, batch ...int) []tensor.Tensor {
		terms := testkit.Noise[float32](uint64(item), 2)
		return []tensor.Tensor{testkit.Tensor(terms, append(batch, 2)...), testkit.Tensor([]float32{terms[0] + terms[1]}, append(batch, 1)...)}
	}
	load := func(item int, _ *rand.Rand) ([]tensor.Tensor, error) { return sums(item), nil }
	score := func(_ context.Context, item int) ([]float64, error) {
		sample := sums(items+item, 1)
		value, err := exec.Eval(loss, exec.Feed{x: sample[0], y: sample[1]})
		if err != nil {
			return nil, err
		}
		return []float64{float64(value.ScalarValue().(float32))}, nil
	}

	folder := train.Folder{Dir: dir}
	run, err := folder.Create(settings)
	if errors.Is(err, train.ErrExists) {
		run, err = folder.Resume(&settings)
	}
	check(err)
	defer func() { check(run.Close()) }()

	check(run.Train(ctx, train.Job{
		Loss:       loss,
		Optimiser:  optim.Options{Rate: settings.Rate},
		Inputs:     []*graph.Node{x, y},
		Data:       train.Shuffled(settings.Seed, items, load),
		Steps:      200,
		Batch:      8,
		Validation: train.Validation{Items: 10, Every: 50, Metrics: []string{"error"}, Score: score},
		Progress:   os.Stderr,
	}))

	records, err := folder.Records()
	check(err)
	fmt.Println(run.Step(), records[len(records)-1]["validation/error"] < 1e-3)
	// Output: 200 true
}
