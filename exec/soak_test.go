//go:build long

package exec_test

import (
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
)

type usage struct{ heap, goroutines, threads int }

func measure() usage {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return usage{int(stats.HeapAlloc), runtime.NumGoroutine(), pprof.Lookup("threadcreate").Count()}
}

// requireFlat does 10,000 things in five rounds, of which the first two fill the caches.
func requireFlat(t *testing.T, round func(count int)) {
	round(2000)
	round(2000)
	warm := measure()
	for range 3 {
		round(2000)
	}
	end := measure()
	t.Logf("after 4,000: %+v; after 10,000: %+v", warm, end)
	require.Less(t, end.heap, warm.heap+warm.heap/10+256<<10)
	require.LessOrEqual(t, end.goroutines, warm.goroutines+1)
	require.LessOrEqual(t, end.threads, warm.threads+2)
}

func TestSoakTraining(t *testing.T) {
	n := newNetwork(t, nn.MaxPool(2))
	first := run(t, n.Machine, nil, n.loss)[0].ScalarValue().(float32)
	requireFlat(t, func(steps int) {
		for range steps {
			run(t, n.Machine, nil, n.loss, n.step)
		}
	})
	require.Less(t, run(t, n.Machine, nil, n.loss)[0].ScalarValue().(float32), first/100)
}

// The network sees no further than 3 pixels, so the corner of any crop gives that of the whole image's result.
func TestSoakInferenceAtChangingSizes(t *testing.T) {
	const side, least, goroutines = 56, 8, 8
	n, image := newNetwork(t, nn.MaxPool(2)), testkit.Noise[float32](1, 3*side*side)
	corner := func(data []float32, planes, height, width, rows, cols int) (part []float32) {
		for line := range planes * rows {
			part = append(part, data[(line/rows*height+line%rows)*width:][:cols]...)
		}
		return part
	}
	want := run(t, n.Machine, exec.Feed{n.x: testkit.Tensor(image, 1, 3, side, side)}, n.y)[0].Float32s()
	seeds := rand.New(rand.NewPCG(1, 2))
	requireFlat(t, func(count int) {
		var group sync.WaitGroup
		for range goroutines {
			random := rand.New(rand.NewPCG(seeds.Uint64(), 0))
			group.Go(func() {
				for range count / goroutines {
					h, w := least+random.IntN(side-least), least+random.IntN(side-least)
					got, err := n.Run(background, exec.Feed{n.x: testkit.Tensor(corner(image, 3, side, side, h, w), 1, 3, h, w)}, n.y)
					if assert.NoError(t, err) {
						assert.InDeltaSlice(t, corner(want, 4, side/2, side/2, h/2-2, w/2-2), corner(got[0].Float32s(), 4, h/2, w/2, h/2-2, w/2-2), 1e-4)
					}
				}
			})
		}
		group.Wait()
	})
}
