package train

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// member is a rank of a group of goroutines. links[a][b] carries messages from a to b.
type member struct {
	rank  int
	links [][]chan any
}

func (m member) Rank() int { return m.rank }
func (m member) Size() int { return len(m.links) }

// Gradients exchanges none: package dist tests that.
func (member) Gradients(float64) optim.Gradients { return nil }

func gather[T any](m member, mine []T) (all [][]T) {
	for _, link := range m.links[m.rank] {
		link <- slices.Clone(mine)
	}
	for _, links := range m.links {
		theirs := (<-links[m.rank]).([]T)
		if len(theirs) != len(mine) {
			panic("the ranks are in different calls")
		}
		all = append(all, theirs)
	}
	return all
}

func (m member) Broadcast(data []byte) error {
	copy(data, gather(m, data)[0])
	return nil
}

func (m member) Sum(values []float64) error {
	all := gather(m, values)
	clear(values)
	for _, theirs := range all {
		for i, v := range theirs {
			values[i] += v
		}
	}
	return nil
}

// onRanks gives each rank the folder. Only rank 0's has a directory that can be used.
func onRanks(size int, dir string, do func(rank int, f Folder) error) []error {
	links, errs := make([][]chan any, size), make([]error, size)
	for a := range links {
		for range size {
			links[a] = append(links[a], make(chan any, 2))
		}
	}
	var ranks sync.WaitGroup
	for rank := range size {
		f := Folder{Dir: "\x00", Group: member{rank, links}}
		if rank == 0 {
			f.Dir = dir
		}
		ranks.Go(func() { errs[rank] = do(rank, f) })
	}
	ranks.Wait()
	return errs
}

// tally's loss is the mean of its samples' indices plus a parameter. The gradient is 1 on
// any batch, so ranks that exchange no gradients still stay equal.
func tally(start float64, loaded func(index int)) Job {
	g := graph.New()
	x := g.Input("x", tensor.Float64, 1)
	loss := g.Try(nodes.Add(g.Try(nodes.Mean(x, nodes.ReduceOptions{})), g.Param("w", graph.Fill(start), tensor.Float64)))
	return Job{
		Loss: loss, Inputs: []*graph.Node{x}, Optimiser: optim.Options{Rate: 0.5}, Steps: steps, Batch: batch, LogEvery: 1,
		Data: func(index int) ([]tensor.Tensor, error) {
			loaded(index)
			return []tensor.Tensor{tensor.New(tensor.FromScalar(float64(index)))}, nil
		},
		Validation: Validation{Items: 2, Every: 10, Metrics: []string{"item"}, Score: func(_ context.Context, item int) ([]float64, error) {
			return []float64{float64(item)}, nil
		}},
	}
}

func ignore(int) {}

func TestRanksShareEachBatch(t *testing.T) {
	var loaded [3][steps * batch]int
	var shown [3]strings.Builder
	errs := onRanks(3, t.TempDir(), func(rank int, f Folder) error {
		job := tally(0, func(index int) { loaded[rank][index]++ })
		job.Progress = &shown[rank]
		return trainIn(t.Context(), f.Create, job)
	})
	require.Equal(t, make([]error, 3), errs)
	for rank, share := range [][]int{{1, 0, 0, 0, 0}, {0, 1, 1, 0, 0}, {0, 0, 0, 1, 1}} {
		require.Equal(t, slices.Repeat(share, steps), loaded[rank][:])
		require.Equal(t, rank == 0, shown[rank].Len() > 0)
	}
}

func TestARunResumesAtAnyNumberOfRanks(t *testing.T) {
	want, got := Folder{Dir: t.TempDir()}, Folder{Dir: t.TempDir()}
	require.NoError(t, trainIn(t.Context(), want.Create, tally(0, ignore)))

	for leg, size := range []int{2, 3, 1, 4} {
		errs := onRanks(size, got.Dir, func(rank int, f Folder) error {
			ctx, job, open := t.Context(), tally(float64(rank+leg), ignore), f.Resume // rank 0's first value alone counts
			if leg == 0 {
				open = f.Create
			}
			if rank == size-1 && leg < 3 {
				ctx, job = cancellingAt(job, (leg+1)*8*batch)
			}
			return trainIn(ctx, open, job)
		})
		for _, err := range errs {
			if leg < 3 {
				require.ErrorIs(t, err, ErrInterrupted)
			} else {
				require.NoError(t, err)
			}
		}
	}
	require.Equal(t, contents(t, want.path(WeightsFile)), contents(t, got.path(WeightsFile)))
	records := timeless(t, got)
	require.Len(t, records, steps+1)
	for i, r := range timeless(t, want) {
		require.InDeltaMapValues(t, r, records[i], 1e-9)
	}
}

func TestAllRanksStopTogether(t *testing.T) {
	const index = 12*batch + 4 // the last rank's
	dir := t.TempDir()
	errs := onRanks(2, dir, func(_ int, f Folder) error {
		return trainIn(t.Context(), f.Create, failingAt(tally(0, ignore), index, os.ErrInvalid))
	})
	require.ErrorIs(t, errs[0], errElsewhere)
	require.ErrorIs(t, errs[1], os.ErrInvalid)
	require.Equal(t, 12, savedStep(t, Folder{Dir: dir}.path(LastFile)))

	errs = onRanks(2, dir, func(_ int, f Folder) error { return trainIn(t.Context(), f.Create, tally(0, ignore)) })
	require.ErrorIs(t, errs[0], ErrExists)
	require.ErrorIs(t, errs[1], errElsewhere)

	for _, err := range onRanks(2, t.TempDir(), func(_ int, f Folder) error {
		return trainIn(t.Context(), f.Create, poisonedAt(regression(), index, float32(math.Inf(1))))
	}) {
		require.ErrorIs(t, err, exec.ErrNotFinite)
	}
	for _, err := range onRanks(batch+1, t.TempDir(), func(_ int, f Folder) error { return trainIn(t.Context(), f.Create, tally(0, ignore)) }) {
		require.NoError(t, err, "more ranks than samples")
	}
}

func TestBitsDoNotDependOnTheNumberOfWorkers(t *testing.T) {
	var runs []Folder
	for _, workers := range []int{1, 12} {
		testkit.WithThreads(workers, func() { runs = append(runs, finished(t)) })
	}
	requireSameRun(t, runs[0], runs[1])
}
