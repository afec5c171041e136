package dist_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/dist"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/mpitest"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
	"github.com/eddy/eddy/train"
)

// scenarioVariable makes the test binary one rank of a scenario.
const scenarioVariable = "DIST_TEST_SCENARIO"

var scenarios = map[string]func(w *dist.World) error{
	"train": func(w *dist.World) error { return fit(w, os.Args[1], func() error { return nil }) },
	"fail in a step": func(w *dist.World) error {
		return fit(w, os.Args[1], func() error { return onRank1(w, errors.New("bad luck")) })
	},
	"fail at once": func(w *dist.World) error {
		if err := onRank1(w, errors.New("bad luck")); err != nil {
			return err
		}
		return w.Sum([]float64{1})
	},
	"fail while others sleep": func(w *dist.World) error {
		if w.Rank() != 1 {
			time.Sleep(time.Hour)
		}
		return errors.New("bad luck")
	},
	"all fail": func(*dist.World) error { return errors.New("bad luck") },
	"disagree": func(w *dist.World) error { return w.Broadcast(make([]byte, 1+w.Rank())) },
	"greet": func(w *dist.World) error {
		word, sum := []byte{byte('a' + w.Rank())}, []float64{float64(w.Rank() + 1)}
		err := errors.Join(w.Broadcast(word), w.Sum(sum))
		fmt.Printf("%d of %d: %s %v on %d\n", w.Rank(), w.Size(), word, sum, runtime.GOMAXPROCS(0))
		return err
	},
}

func onRank1(w *dist.World, err error) error {
	if w.Rank() == 1 {
		return err
	}
	return nil
}

func TestMain(m *testing.M) {
	if scenario := scenarios[os.Getenv(scenarioVariable)]; scenario == nil {
		m.Run()
	} else if err := dist.Run(scenario); err != nil {
		log.Fatal(err)
	}
}

// fit trains a model with a gradient that fills a bucket, many that share one, one in float64 and one that is
// always 0. Each rank starts from other values, and saves those that it ends with.
func fit(w *dist.World, dir string, inBackwardPass func() error) error {
	g := graph.New()
	g.Seed(uint64(w.Rank()))
	x, y := g.Input("x", tensor.Float32, 1, 3, 8, 8), g.Input("y", tensor.Float32, 1, 2)
	g.Param("unused", graph.Normal(1), tensor.Float32, 3)
	hook := graph.Custom{
		Label: "hook", Shape: func(in []ir.Shape) (ir.Shape, error) { return in[0], nil },
		Forward: func(out graph.Array, in []graph.Array) error { copy(out.Data, in[0].Data); return nil },
		Backward: func(result graph.Array, _ int, _ []graph.Array, grad graph.Array) error {
			copy(result.Data, grad.Data)
			return inBackwardPass()
		},
	}
	guess := nn.Sequential{
		&nn.Conv2D{Name: "a", Out: 8, Kernel: 3, Padding: 1}, nn.Func(func(x *graph.Node) (*graph.Node, error) { return graph.Apply(hook, x) }),
		nn.Func(nodes.Tanh), nn.Flatten(), &nn.Linear{Name: "b", Out: 600}, nn.Func(nodes.Tanh), &nn.Linear{Name: "c", Out: 2},
	}.Apply(x)
	loss := g.Try(nodes.Cast(g.Try(nodes.MeanSquaredError(guess, y)), tensor.Float64))
	loss = g.Try(nodes.Mul(loss, g.Param("wide", graph.Uniform(1, 2), tensor.Float64)))
	run, err := train.Folder{Dir: filepath.Join(dir, "run"), Group: w}.Create(nil)
	if err != nil {
		return err
	}
	err = run.Train(context.Background(), train.Job{
		Loss: loss, Inputs: []*graph.Node{x, y}, Steps: 6, Batch: 4,
		Optimiser: optim.Options{Method: optim.SGD{Momentum: 0.5}, Rate: 0.02, ClipNorm: 20},
		Data: func(i int) ([]tensor.Tensor, error) {
			return []tensor.Tensor{testkit.Random[float32](uint64(i), 3, 8, 8), testkit.Random[float32](uint64(1000+i), 2)}, nil
		},
	})
	return errors.Join(err, run.Close(), g.Save(filepath.Join(dir, fmt.Sprint(w.Rank())), nil))
}

func launch(t *testing.T, ranks int, scenario string, args ...string) (output string, err error) {
	text, err := mpitest.Command(t, ranks, scenarioVariable+"="+scenario, args...).CombinedOutput()
	return string(text), err
}

func TestRanksMatchOneProcessAndEachOther(t *testing.T) {
	read := func(dir string, rank int) map[string]ir.Tensor {
		file, err := safetensors.Read(filepath.Join(dir, fmt.Sprint(rank)))
		require.NoError(t, err)
		return file.Tensors
	}
	alone := t.TempDir()
	require.NoError(t, dist.Run(func(w *dist.World) error { return fit(w, alone, func() error { return nil }) }))
	// 3 ranks have uneven shares, one of 5 has none, and with one core each they sum in line.
	for _, job := range [][2]int{{2, 2}, {3, 2}, {5, 2}, {2, 1}, {5, 1}} {
		ranks, dir := job[0], t.TempDir()
		t.Setenv("GOMAXPROCS", fmt.Sprint(job[1]))
		output, err := launch(t, ranks, "train", dir)
		require.NoError(t, err, output)
		got := read(dir, 0)
		for name, want := range read(alone, 0) {
			testkit.Close(t, want.Values(), got[name].Values(), 2e-6, name, ranks)
		}
		for rank := 1; rank < ranks; rank++ {
			require.Equal(t, got, read(dir, rank))
		}
	}
}

func TestAFailureEndsTheJobAndIsToldOnce(t *testing.T) {
	for _, job := range [][2]string{{"fail in a step", "1"}, {"fail in a step", "2"}, {"fail at once", "2"}, {"fail while others sleep", "2"}, {"all fail", "2"}} {
		scenario, cores := job[0], job[1]
		t.Setenv("GOMAXPROCS", cores)
		output, err := launch(t, 3, scenario, t.TempDir())
		var exit *exec.ExitError
		require.ErrorAs(t, err, &exit, scenario)
		require.True(t, exit.Exited(), "%s: it hung", scenario)
		require.Equal(t, 1, strings.Count(output, "bad luck"), output)
	}
	output, err := launch(t, 2, "disagree")
	require.Error(t, err)
	require.Contains(t, output, "rank 0: rank 1 has stopped, or is running another job")
}

func TestFiftyJobsEndCleanly(t *testing.T) {
	jobs := 50
	if testing.Short() {
		jobs = 2
	}
	t.Setenv("GOMAXPROCS", "")
	_, isOpenMPI := mpitest.Launcher(t)
	for job := range jobs {
		command, cores := mpitest.Command(t, 2, scenarioVariable+"=greet"), runtime.GOMAXPROCS(0)
		if job%2 == 1 {
			command.Env = append(command.Env, mpitest.SharedMemory...)
		}
		if job%2 == 1 || isOpenMPI { // MPICH on sockets is told that they are on two machines.
			cores = max(cores/2, 1)
		}
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		require.ElementsMatch(t, []string{fmt.Sprintf("0 of 2: a [3] on %d", cores), fmt.Sprintf("1 of 2: a [3] on %d", cores), ""}, strings.Split(string(output), "\n"))
	}
}

func TestWithoutALauncherNoLibraryIsLoaded(t *testing.T) {
	t.Setenv("EDDY_MPI", filepath.Join(t.TempDir(), "missing"))
	t.Setenv("SLURM_NTASKS", "8") // as in a batch script, outside srun
	failure := errors.New("from work")
	require.Equal(t, failure, dist.Run(func(w *dist.World) error {
		values := []float64{3}
		require.NoError(t, w.Sum(values))
		require.Equal(t, []any{0, 1, 3.0, "cuda"}, []any{w.Rank(), w.Size(), values[0], w.Device("cuda")})
		return failure
	}))
}

func TestALauncherThatCannotBeJoinedIsAnError(t *testing.T) {
	for _, variable := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "PMIX_RANK"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv("EDDY_MPI", filepath.Join(t.TempDir(), "missing"))
			t.Setenv(variable, "4")
			err := dist.Run(func(*dist.World) error { return errors.New("it ran") })
			require.ErrorContains(t, err, variable+" shows that a launcher started this process")
			require.ErrorContains(t, err, "install an MPI")
		})
	}
}
