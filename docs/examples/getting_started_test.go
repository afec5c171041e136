package examples

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff/gradcheck"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/optim"
)

// classify maps points of shape [batch, 2] to a score for each of two classes.
func classify(points nn.Value) nn.Value {
	return points.Through(nn.Sequential{&nn.Linear{Out: 16}, nn.Tanh(), &nn.Linear{Out: 2}})
}

// circle draws points, and labels those that lie within 0.8 of the origin 1.
func circle(count int, random *rand.Rand) (points, labels tensor.Tensor) {
	xy, inside := make([]float32, 2*count), make([]int32, count)
	for i := range inside {
		x, y := 2*random.Float32()-1, 2*random.Float32()-1
		xy[2*i], xy[2*i+1] = x, y
		if x*x+y*y < 0.8*0.8 {
			inside[i] = 1
		}
	}
	return tensor.New(tensor.WithShape(count, 2), tensor.WithBacking(xy)), tensor.New(tensor.WithShape(count), tensor.WithBacking(inside))
}

func Example_gettingStarted() {
	dir, err := os.MkdirTemp("", "eddy")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "circle.safetensors")
	trainCircle(context.Background(), path)
	serveCircle(context.Background(), path)
	// Output:
	// Layer  Output  Parameters
	// 0      [1 16]  48
	// 2      [1 2]   34
	// Total          82
	// [1 0]
}

func trainCircle(ctx context.Context, path string) {
	g := graph.New()
	points := nn.Input(g, "points", tensor.Float32, 1, 2)
	labels := nn.Input(g, "labels", tensor.Int32, 1)
	scores := classify(points)
	loss := scores.CrossEntropy(labels)

	summary, err := nn.Summary(scores)
	check(err)
	fmt.Print(summary)

	random := rand.New(rand.NewPCG(1, 2))
	batch := func(count int) exec.Feed {
		x, y := circle(count, random)
		return exec.Feed{points.Node(): x, labels.Node(): y}
	}
	report, err := gradcheck.Check(loss.Node(), gradcheck.Options{Feed: batch(4)})
	check(err)
	check(report.Err())

	adam, err := optim.Minimise(loss.Node(), optim.Options{Rate: 0.03})
	check(err)
	m, err := exec.New(g)
	check(err)
	for range 300 {
		_, err := m.Run(ctx, batch(64), adam.Step)
		check(err)
	}
	check(m.Close())
	check(g.SaveWeights(path, nil))
}

func serveCircle(ctx context.Context, path string) {
	g := graph.New()
	points := nn.Input(g, "points", tensor.Float32, 1, 2)
	classes := classify(points).ArgMax(1)
	_, err := g.Load(path)
	check(err)
	g.SetTraining(false)
	m, err := exec.New(g)
	check(err)

	request := tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{0.1, -0.2, 0.9, 0.9}))
	results, err := m.Run(ctx, exec.Feed{points.Node(): request}, classes.Node())
	check(err)
	fmt.Println(results[0].Data()) // [1 0]

	check(m.Close())
}
