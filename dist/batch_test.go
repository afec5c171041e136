package dist_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/dist"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
	"github.com/eddy/eddy/train"
)

const batch = 4

// model maps images, and a mask that is positive at a different number of each one's pixels, to a loss.
type model struct {
	*graph.Graph
	x, y, mask *graph.Node
}

func newModel() model {
	g := graph.New()
	return model{g, g.Input("x", tensor.Float64, 1, 2, 3, 3), g.Input("y", tensor.Float64, 1, 2, 3, 3), g.Input("mask", tensor.Float64, 1, 1, 3, 3)}
}

func sample(i int) ([]tensor.Tensor, error) {
	seed := uint64(3 * i)
	return []tensor.Tensor{testkit.Random[float64](seed, 2, 3, 3), testkit.Random[float64](seed+1, 2, 3, 3), testkit.Random[float64](seed+2, 1, 3, 3)}, nil
}

// feed stacks the samples from one index up to another.
func (m model) feed(from, to int) exec.Feed {
	feed := exec.Feed{}
	for i, input := range []*graph.Node{m.x, m.y, m.mask} {
		var data []float64
		for index := from; index < to; index++ {
			tensors, _ := sample(index)
			data = append(data, tensors[i].Data().([]float64)...)
		}
		feed[input] = testkit.Tensor(data, to-from, input.Shape()[1], 3, 3)
	}
	return feed
}

func (m model) convolved() *graph.Node {
	return (&nn.Conv2D{Name: "conv", Out: 2, Kernel: 3, Padding: 1}).Apply(m.x)
}

func (m model) squaredError(guess *graph.Node) *graph.Node {
	return m.Try(nodes.MeanSquaredError(guess, m.y))
}

func (m model) total(x *graph.Node) *graph.Node { return m.Try(nodes.Sum(x, nodes.ReduceOptions{})) }

var losses = map[string]func(m model) *graph.Node{
	"masked mean": func(m model) *graph.Node {
		return m.Try(nodes.EndPointError(m.convolved(), m.y, nodes.EndPointOptions{Valid: m.mask}))
	},
	"masked mean by hand": func(m model) *graph.Node {
		weights := m.Try(nodes.ReLU(m.mask))
		return m.Try(nodes.Div(m.total(m.Try(nodes.Mul(m.Try(nodes.Square(m.convolved())), weights))), m.total(weights)))
	},
	"mean by the shape": func(m model) *graph.Node {
		lengths := m.Try(nodes.Cast(m.Try(nodes.ShapeOf(m.x)), tensor.Float64))
		return m.Try(nodes.Div(m.total(m.Try(nodes.Square(m.convolved()))), m.total(lengths)))
	},
	"maximum": func(m model) *graph.Node {
		y := m.convolved()
		return m.squaredError(m.Try(nodes.Sub(y, m.Try(nodes.Max(y, nodes.ReduceOptions{Axes: []int{0, 2}, Keep: true})))))
	},
	"dropout": func(m model) *graph.Node {
		swap := nn.Func(func(x *graph.Node) (*graph.Node, error) { return nodes.Transpose(x, 1, 0, 2, 3) })
		return m.squaredError(nn.Sequential{nn.Dropout(0.3), swap, nn.Dropout(0.3), swap}.Apply(m.convolved()))
	},
	"shared batch normalisation": func(m model) *graph.Node {
		norm := &nn.BatchNorm{Name: "norm"}
		var y *graph.Node
		m.Recompute(func() { y = m.Try(nodes.Tanh(norm.Apply(m.convolved()))) })
		return m.squaredError(norm.Apply(y))
	},
	"layer and group normalisation": func(m model) *graph.Node {
		return m.squaredError(nn.Sequential{&nn.LayerNorm{Name: "layer"}, &nn.GroupNorm{Name: "group", Groups: 2}}.Apply(m.convolved()))
	},
	"Gorgonia's mean": func(m model) *graph.Node {
		return m.Try(gorgonia.Mean(m.Try(gorgonia.Square(m.Try(gorgonia.Sub(m.convolved(), m.y))))))
	},
	"parameters without gradients": func(m model) *graph.Node {
		m.Param("unused", graph.Fill(1), tensor.Float64, 3)
		y := m.convolved()
		return m.squaredError(m.Try(graph.Apply(op.If{}, y, m.Try(nodes.Mul(y, m.Param("evaluating", graph.Fill(1), tensor.Float64))), m.Training())))
	},
}

var descent = optim.Options{Method: optim.SGD{Momentum: 0.5}, Rate: 0.05, Decay: 0.1}

// trainEach trains each loss up to a step, in a folder of its own, and resumes those that are there.
func trainEach(w *dist.World, dir string, steps int) error {
	for _, name := range slices.Sorted(maps.Keys(losses)) {
		m, folder := newModel(), train.Folder{Dir: filepath.Join(dir, name), Group: w}
		loss := losses[name](m)
		open := folder.Create
		if steps > 2 {
			open = folder.Resume
		}
		run, err := open(new(int))
		if err != nil {
			return err
		}
		err = run.Train(context.Background(), train.Job{
			Loss: loss, Inputs: []*graph.Node{m.x, m.y, m.mask}, Data: sample, Optimiser: descent, Steps: steps, Batch: batch, LogEvery: 1,
			Validation: train.Validation{Items: 3, Every: 2, Metrics: []string{"loss"}, Score: func(_ context.Context, item int) ([]float64, error) {
				value, err := exec.Eval(loss, m.feed(100+item, 101+item))
				if err != nil {
					return nil, err
				}
				return []float64{value.Data().(float64)}, nil
			}},
		})
		if err := errors.Join(err, run.Close()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// trainInOwnLoop fetches the loss beside the step, which must not move the running statistics twice.
func trainInOwnLoop(w *dist.World, dir string) error {
	m := newModel()
	loss := losses["shared batch normalisation"](m)
	from, to := batch*w.Rank()/w.Size(), batch*(w.Rank()+1)/w.Size()
	options := descent
	options.Gradients = w.Gradients(float64(to-from) / batch)
	optimiser, err := optim.Minimise(loss, options)
	if err != nil {
		return err
	}
	machine, err := exec.New(m.Graph, exec.On("cpu"), exec.Strict())
	for step := 0; step < 2 && err == nil; step++ {
		_, err = machine.Run(context.Background(), m.feed(step*batch+from, step*batch+to), loss, optimiser.Step)
	}
	return errors.Join(err, m.Save(filepath.Join(dir, fmt.Sprint(w.Rank())), nil))
}

func init() {
	scenarios["start each"] = func(w *dist.World) error { return trainEach(w, os.Args[1], 2) }
	scenarios["resume each"] = func(w *dist.World) error { return trainEach(w, os.Args[1], 4) }
	scenarios["own loop"] = func(w *dist.World) error { return trainInOwnLoop(w, os.Args[1]) }
	scenarios["compare samples"] = func(w *dist.World) error {
		m := newModel()
		_, err := optim.Minimise(m.total(m.Try(nodes.Softmax(m.convolved(), 0))), optim.Options{Rate: 1, Gradients: w.Gradients(0.5)})
		return err
	}
}

func requireSameTensors(t *testing.T, wantPath, gotPath string) safetensors.File {
	want, err := safetensors.Read(wantPath)
	require.NoError(t, err)
	got, err := safetensors.Read(gotPath)
	require.NoError(t, err)
	for name, value := range want.Tensors {
		testkit.Close(t, value.Values(), got.Tensors[name].Values(), 1e-10, gotPath, name)
	}
	return got
}

func TestRanksTrainAndValidateAsOneProcessDoes(t *testing.T) {
	alone := t.TempDir()
	require.NoError(t, dist.Run(func(w *dist.World) error { return errors.Join(trainEach(w, alone, 2), trainEach(w, alone, 4)) }))
	// Three ranks have uneven shares, one of five has none, and with one core each they sum in line.
	for _, job := range []struct{ first, resumed, cores int }{{2, 3, 2}, {5, 2, 1}} {
		dir := t.TempDir()
		t.Setenv("GOMAXPROCS", fmt.Sprint(job.cores))
		output, err := launch(t, job.first, "start each", dir)
		require.NoError(t, err, output)
		output, err = launch(t, job.resumed, "resume each", dir)
		require.NoError(t, err, output)

		for name := range losses {
			saved := requireSameTensors(t, filepath.Join(alone, name, train.LastFile), filepath.Join(dir, name, train.LastFile))
			if unused, ok := saved.Tensors["unused"]; ok {
				require.Equal(t, []float64{1, 1, 1, 1}, append(unused.Values(), saved.Tensors["evaluating"].Values()...))
			}
			want, err := train.Folder{Dir: filepath.Join(alone, name)}.Records()
			require.NoError(t, err)
			got, err := train.Folder{Dir: filepath.Join(dir, name)}.Records()
			require.NoError(t, err)
			require.Len(t, got, 5)
			for i, record := range got {
				for _, metric := range []string{"loss", "validation/loss"} {
					require.InDelta(t, want[i][metric], record[metric], 1e-10, "%s: %s at step %d", name, metric, i)
				}
			}
		}
	}
}

func TestALoopOfOnesOwnCoversTheWholeBatch(t *testing.T) {
	alone, dir := t.TempDir(), t.TempDir()
	require.NoError(t, dist.Run(func(w *dist.World) error { return trainInOwnLoop(w, alone) }))
	t.Setenv("GOMAXPROCS", "2")
	output, err := launch(t, 3, "own loop", dir)
	require.NoError(t, err, output)
	for rank := range 3 {
		requireSameTensors(t, filepath.Join(alone, "0"), filepath.Join(dir, fmt.Sprint(rank)))
	}
}

func TestALossThatComparesSamplesIsRefused(t *testing.T) {
	output, err := launch(t, 2, "compare samples")
	require.Error(t, err)
	require.Regexp(t, `softmax .* relates the samples of a batch to each other`, output)
}
