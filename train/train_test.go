package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
	"github.com/eddy/eddy/safetensors"
)

const steps, batch = 30, 5

type settings struct{ Seed uint64 }

// regression has every kind of state: running statistics, a dropout's count, and Adam's moments.
func regression() Job {
	g := graph.New()
	g.Seed(1)
	x, y := g.Input("x", tensor.Float32, 1, 3), g.Input("y", tensor.Float32, 1, 1)
	hidden := g.Try(nodes.Dropout(nn.Sequential{&nn.Linear{Name: "a", Out: 8, NoBias: true}, &nn.BatchNorm{Name: "norm"}}.Apply(x), 0.1))
	loss := g.Try(nodes.MeanSquaredError((&nn.Linear{Name: "b", Out: 1}).Apply(hidden), y))
	sample := func(item int, noise float32) []tensor.Tensor {
		v := testkit.Noise[float32](uint64(item), 3)
		return []tensor.Tensor{testkit.Tensor(v, 3), testkit.Tensor([]float32{v[0] - 2*v[2] + noise}, 1)}
	}
	return Job{
		Loss: loss, Inputs: []*graph.Node{x, y}, Steps: steps, Batch: batch, LogEvery: 4,
		Optimiser: optim.Options{Rate: 0.05, ClipNorm: 10, Schedule: optim.LinearDecay(steps)},
		Data:      Shuffled(7, 23, func(item int, r *rand.Rand) ([]tensor.Tensor, error) { return sample(item, r.Float32()/10), nil }),
		Validation: Validation{Items: 4, Every: 10, Metrics: []string{"error"}, Score: func(_ context.Context, item int) ([]float64, error) {
			s := sample(100+item, 0)
			value, err := exec.Eval(loss, exec.Feed{x: testkit.Tensor(s[0].Data().([]float32), 1, 3), y: testkit.Tensor(s[1].Data().([]float32), 1, 1)})
			if err != nil {
				return nil, err
			}
			return []float64{scalarOf(value)}, nil
		}},
	}
}

// trainIn creates or resumes a run, and trains a job in it.
func trainIn(ctx context.Context, open func(any) (*Run, error), job Job) error {
	run, err := open(&settings{1})
	if err != nil {
		return err
	}
	return errors.Join(run.Train(ctx, job), run.Close())
}

// failingAt makes one sample fail to load.
func failingAt(job Job, index int, err error) Job {
	data := job.Data
	job.Data = func(i int) ([]tensor.Tensor, error) {
		if i == index {
			return nil, err
		}
		return data(i)
	}
	return job
}

// cancellingAt ends the context when a sample is loaded, which is a few steps ahead of its use.
func cancellingAt(job Job, index int) (context.Context, Job) {
	ctx, cancel := context.WithCancel(context.Background())
	data := job.Data
	job.Data = func(i int) ([]tensor.Tensor, error) {
		if i >= index {
			cancel()
		}
		return data(i)
	}
	return ctx, job
}

func timeless(t *testing.T, f Folder) []Record {
	records, err := f.Records()
	require.NoError(t, err)
	for _, r := range records {
		delete(r, "time")
		delete(r, "seconds")
	}
	return records
}

func contents(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func finished(t *testing.T) Folder {
	f := Folder{Dir: t.TempDir()}
	require.NoError(t, trainIn(t.Context(), f.Create, regression()))
	return f
}

func requireSameRun(t *testing.T, want, got Folder) {
	t.Helper()
	for _, name := range []string{LastFile, BestFile, WeightsFile} {
		require.Equal(t, contents(t, want.path(name)), contents(t, got.path(name)), name)
	}
	require.Equal(t, timeless(t, want), timeless(t, got))
}

func savedStep(t *testing.T, path string) (step int) {
	file, err := safetensors.Read(path)
	require.NoError(t, err)
	for name, value := range file.Tensors {
		require.True(t, value.IsFinite(), name)
	}
	return int(file.Tensors["optim/steps"].Values()[0])
}

func TestARunIsAPlainLoop(t *testing.T) {
	job := regression()
	g, err := graph.Of(job.Loss)
	require.NoError(t, err)
	o, err := optim.Minimise(job.Loss, job.Optimiser)
	require.NoError(t, err)
	m, err := exec.New(g)
	require.NoError(t, err)
	var losses []float64
	for step := range steps {
		var x, y []float32
		for i := range batch {
			sample, err := job.Data(step*batch + i)
			require.NoError(t, err)
			x, y = append(x, sample[0].Data().([]float32)...), append(y, sample[1].Data().([]float32)...)
		}
		out, err := m.Run(t.Context(), exec.Feed{job.Inputs[0]: testkit.Tensor(x, batch, 3), job.Inputs[1]: testkit.Tensor(y, batch, 1)}, job.Loss, o.Step)
		require.NoError(t, err)
		losses = append(losses, scalarOf(out[0]))
	}
	weights := filepath.Join(t.TempDir(), "weights")
	require.NoError(t, g.SaveWeights(weights, nil))

	f := finished(t)
	require.Equal(t, contents(t, weights), contents(t, f.path(WeightsFile)))
	records := timeless(t, f)
	var logged []int
	for _, r := range records {
		logged = append(logged, r.Step())
	}
	require.Equal(t, []int{0, 4, 8, 10, 12, 16, 20, 24, 28, 30}, logged)
	require.InDelta(t, (losses[8]+losses[9])/2, records[3]["loss"], 1e-12)
	require.InDelta(t, 0.05*(1-9.0/steps), records[3]["rate"], 1e-12)
	require.Less(t, records[9]["validation/error"], records[0]["validation/error"]/4)
}

func TestTheBestCheckpointIsKept(t *testing.T) {
	for higher, want := range map[bool]int{false: 10, true: 20} {
		f, job, scores := Folder{Dir: t.TempDir()}, regression(), []float64{2, 1, 3, 1}
		job.Validation.Items, job.Validation.HigherIsBetter = 1, higher
		job.Validation.Score = func(context.Context, int) (score []float64, _ error) {
			score, scores = scores[:1], scores[1:]
			return score, nil
		}
		require.NoError(t, trainIn(t.Context(), f.Create, job))
		require.Equal(t, want, savedStep(t, f.path(BestFile)))
		require.Equal(t, steps, savedStep(t, f.path(LastFile)))
	}
}

func TestARunStoppedAtEveryStepEndsTheSame(t *testing.T) {
	f, broken := Folder{Dir: t.TempDir()}, errors.New("a bad file")
	open := f.Create
	for step := range steps {
		err := trainIn(t.Context(), open, failingAt(regression(), step*batch+step%batch, broken))
		require.ErrorIs(t, err, broken)
		require.ErrorContains(t, err, fmt.Sprintf("step %d is saved in %s", step, f.path(LastFile)))
		open = f.Resume
	}
	require.NoError(t, trainIn(t.Context(), f.Resume, regression()))
	require.NoError(t, trainIn(t.Context(), f.Resume, regression()), "a finished run has nothing to do")
	requireSameRun(t, finished(t), f)
}

func TestInterruptionsSave(t *testing.T) {
	f := Folder{Dir: t.TempDir()}
	ctx, job := cancellingAt(regression(), 7*batch)
	require.ErrorIs(t, trainIn(ctx, f.Create, job), ErrInterrupted)

	ctx, cancel := context.WithCancel(t.Context())
	job = regression()
	job.Validation.Score = func(ctx context.Context, _ int) ([]float64, error) {
		cancel()
		return nil, ctx.Err()
	}
	job.SaveEvery = 1000
	require.ErrorIs(t, trainIn(ctx, f.Resume, job), ErrInterrupted)
	require.Contains(t, []int{0, 10}, savedStep(t, f.path(LastFile)))

	require.NoError(t, trainIn(t.Context(), f.Resume, regression()))
	requireSameRun(t, finished(t), f)
}

func TestALogThatRanAheadIsCutBack(t *testing.T) {
	f := Folder{Dir: t.TempDir()}
	require.Error(t, trainIn(t.Context(), f.Create, failingAt(regression(), 13*batch, os.ErrInvalid)))
	early := contents(t, f.path(LastFile))
	require.NoError(t, trainIn(t.Context(), f.Resume, regression()))
	require.NoError(t, os.WriteFile(f.path(LastFile), early, 0o644))
	require.NoError(t, os.WriteFile(f.path(MetricsFile), append(contents(t, f.path(MetricsFile)), `{"lo`...), 0o644))
	require.NoError(t, os.WriteFile(f.path(".last.safetensors123"), nil, 0o644))

	require.NoError(t, trainIn(t.Context(), f.Resume, regression()))
	requireSameRun(t, finished(t), f)
	require.NoFileExists(t, f.path(".last.safetensors123"))
	require.Equal(t, eventsOf(t, finished(t)), eventsOf(t, f))
}

func poisonedAt(job Job, index int, value float32) Job {
	data := job.Data
	job.Data = func(i int) ([]tensor.Tensor, error) {
		sample, err := data(i)
		if i == index {
			sample[1].Data().([]float32)[0] = value
		}
		return sample, err
	}
	return job
}

func TestNaNNeverReachesACheckpoint(t *testing.T) {
	with := func(change func(*Job)) Job {
		job := regression()
		job.SaveEvery = 1
		change(&job)
		return job
	}
	for message, test := range map[string]struct {
		job  Job
		kept int
	}{
		"step 13: the loss is NaN":  {with(func(j *Job) { *j = poisonedAt(*j, 12*batch, float32(math.NaN())) }), 12},
		"after step 1: the loss is": {with(func(j *Job) { j.Optimiser.Rate = 1e30 }), 0},
		`after step 1: "`: {with(func(j *Job) { // the loss is 0, and its gradient is not finite
			g, _ := graph.Of(j.Loss)
			j.Loss, j.Optimiser.ClipNorm = g.Try(nodes.Sqrt(g.Try(nodes.Scale(j.Loss, 0)))), 0
		}), 0},
	} {
		f := Folder{Dir: t.TempDir()}
		err := trainIn(t.Context(), f.Create, test.job)
		require.ErrorIs(t, err, exec.ErrNotFinite)
		require.ErrorContains(t, err, message)
		require.Equal(t, test.kept, savedStep(t, f.path(LastFile)))
	}
}

func TestAFolderHoldsOneRun(t *testing.T) {
	f := finished(t)
	before := contents(t, f.path(LastFile))
	_, err := f.Create(nil)
	require.ErrorIs(t, err, ErrExists)

	var read settings
	run, err := f.Resume(&read)
	require.NoError(t, err)
	require.Equal(t, settings{1}, read)
	require.Equal(t, steps, run.Step())
	for _, open := range []func(any) (*Run, error){f.Create, f.Replace, f.Resume} {
		_, err = open(&read)
		require.ErrorContains(t, err, "another process is training in "+f.Dir)
	}
	require.NoError(t, run.Close())
	require.Equal(t, before, contents(t, f.path(LastFile)))

	require.NoError(t, os.Remove(f.path(LastFile)))
	_, err = f.Resume(&read)
	require.ErrorContains(t, err, LastFile+" is missing")

	run, err = f.Replace(settings{1})
	require.NoError(t, err)
	require.NoError(t, run.Close())
	require.NoFileExists(t, f.path(WeightsFile))
	require.NoError(t, trainIn(t.Context(), f.Resume, regression()), "it ended before its first checkpoint")
	requireSameRun(t, finished(t), f)

	_, err = Folder{Dir: f.path("typo")}.Resume(&read)
	require.ErrorContains(t, err, "no run to resume")
	require.NoDirExists(t, f.path("typo"))
}

// The stored run was stopped after step 13.
func TestFormat1Resumes(t *testing.T) {
	f := Folder{Dir: t.TempDir()}
	require.NoError(t, os.CopyFS(f.Dir, os.DirFS("testdata/format1")))
	require.NoError(t, trainIn(t.Context(), f.Resume, regression()))
	want, got := timeless(t, finished(t)), timeless(t, f)
	require.Len(t, got, len(want))
	for i := range want {
		require.InDeltaMapValues(t, want[i], got[i], 1e-4) // bits differ between instruction sets
	}

	stored := string(contents(t, "testdata/format1/"+LastFile))
	for message, damaged := range map[string]string{
		"format 2 is newer":  strings.Replace(stored, `\"format\":1`, `\"format\":2`, 1),
		"missing or damaged": strings.Replace(stored, positionKey, "eddy.other", 1),
		"cut off":            stored[:len(stored)-1],
	} {
		require.NoError(t, os.WriteFile(f.path(LastFile), []byte(damaged), 0o644))
		_, err := f.Resume(new(settings))
		require.ErrorContains(t, err, f.path(LastFile))
		require.ErrorContains(t, err, message)
	}
}

func TestBadJobs(t *testing.T) {
	samples := func(of func(int) []tensor.Tensor) func(*Job) {
		return func(j *Job) { j.Data = func(i int) ([]tensor.Tensor, error) { return of(i), nil } }
	}
	for message, spoil := range map[string]func(*Job){
		"needs Inputs and Data":      func(j *Job) { j.Data = nil },
		"a node is nil":              func(j *Job) { j.Loss = nil },
		"steps must be positive":     func(j *Job) { j.Steps = 0 },
		"samples, not 1099511627776": func(j *Job) { j.Batch = 1 << 40 },
		"cannot be negative":         func(j *Job) { j.LogEvery = -1 },
		"needs Items":                func(j *Job) { j.Validation.Items = 0 },
		"1 scores came":              func(j *Job) { j.Validation.Metrics = []string{"a", "b"} },
		"0 items":                    func(j *Job) { j.Data = Shuffled(1, 0, nil) },
		"0 tensors for 2 inputs":     samples(func(int) []tensor.Tensor { return nil }),
		"there is no value":          samples(func(int) []tensor.Tensor { return []tensor.Tensor{nil, nil} }),
		"another in its batch": samples(func(i int) []tensor.Tensor {
			return []tensor.Tensor{testkit.Random[float32](1, 2+i), testkit.Random[float32](1, 1)}
		}),
	} {
		job := regression()
		spoil(&job)
		require.ErrorContains(t, trainIn(t.Context(), Folder{Dir: t.TempDir()}.Create, job), message)
	}
}

func TestShuffledGivesEveryItemOnceAnEpoch(t *testing.T) {
	const n = 20
	draw := func(seed uint64, epoch int) (items []int, numbers []uint64) {
		source := Shuffled(seed, n, func(item int, r *rand.Rand) ([]tensor.Tensor, error) {
			items, numbers = append(items, item), append(numbers, r.Uint64())
			return nil, nil
		})
		for i := range n {
			_, _ = source(epoch*n + i)
		}
		return items, numbers
	}
	items, numbers := draw(1, 0)
	require.ElementsMatch(t, rand.Perm(n), items)
	for _, other := range [][2]int{{1, 1}, {2, 0}} {
		otherItems, otherNumbers := draw(uint64(other[0]), other[1])
		require.ElementsMatch(t, items, otherItems)
		require.NotEqual(t, items, otherItems)
		require.NotContains(t, numbers, otherNumbers[0])
	}
}
