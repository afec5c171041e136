package team

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
)

func newTeam() *Team {
	t := new(Team)
	t.FollowRuntime()
	return t
}

func TestEveryTaskRunsOnceWhileTeamsCompete(t *testing.T) {
	for _, threads := range []int{1, 3, 64} {
		testkit.WithThreads(threads, func() {
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() {
					crew := newTeam()
					for tasks := range 100 {
						runs := make([]int, tasks)
						crew.For(tasks, func(_ *Scratch, task int) { runs[task]++ })
						for _, n := range runs {
							assert.Equal(t, 1, n)
						}
					}
				})
			}
			group.Wait()
		})
	}
}

func TestParkedHelpersWakeUp(t *testing.T) {
	testkit.WithThreads(2, func() {
		crew := newTeam()
		for range 3 {
			var both sync.WaitGroup // neither task can end unless the two run at once
			both.Add(2)
			crew.For(2, func(*Scratch, int) {
				both.Done()
				both.Wait()
			})
			require.Eventually(t, pool.helpers[0].parked.Load, time.Minute, time.Millisecond)
		}
	})
}

func TestAPanicReachesTheCallerAfterAllTasks(t *testing.T) {
	testkit.WithThreads(4, func() {
		var ended atomic.Int32
		require.PanicsWithValue(t, "task 7", func() {
			newTeam().For(20, func(_ *Scratch, task int) {
				ended.Add(1)
				if task == 7 {
					panic("task 7")
				}
			})
		})
		require.EqualValues(t, 20, ended.Load())
	})
}

func TestScratchKeepsPiecesApartAsItGrows(t *testing.T) {
	var s Scratch
	first := Take[float32](&s, 3)
	copy(first, []float32{1, 2, 3})
	clear(Take[float64](&s, 1000))
	require.Equal(t, []float32{1, 2, 3}, first)
	s.reset()
	require.Zero(t, testing.AllocsPerRun(1, func() { s.Scope(func() { Take[float64](&s, 1000) }) }))
}
