// Package testkit holds what the tests share. Importing it fixes the seed of
// the property tests; -rapid.seed=0 draws a new one.
package testkit

import (
	"flag"
	"log"
	"math"
	"math/rand/v2"
	"runtime"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	_ "pgregory.net/rapid" // for its flag

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
}

// Noise draws n values from the standard normal distribution.
func Noise[T ir.Number](seed uint64, n int) []T {
	random, drawn := rand.New(rand.NewPCG(seed, 1)), make([]T, n)
	for i := range drawn {
		drawn[i] = T(random.NormFloat64())
	}
	return drawn
}

// Close requires NaNs and infinities in the same places, and the rest within a tolerance of the largest value, or of 1.
func Close[W, G ir.Number](t require.TestingT, want []W, got []G, tolerance float64, about ...any) {
	if helper, ok := t.(interface{ Helper() }); ok {
		helper.Helper()
	}
	require.Equal(t, len(want), len(got), about...)
	largest := 1.0
	for _, w := range want {
		if w*0 == 0 {
			largest = max(largest, math.Abs(float64(w)))
		}
	}
	for i := range want {
		w, g := float64(want[i]), float64(got[i])
		if same := w == g || math.IsNaN(w) && math.IsNaN(g) || math.Abs(w-g) <= tolerance*largest; !same {
			t.Errorf("element %d is %v, want %v %v", i, g, w, about)
			t.FailNow()
		}
	}
}

// WithThreads runs f with GOMAXPROCS set to n.
func WithThreads(n int, f func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
	f()
}

// Tensor makes a tensor of a shape.
func Tensor[T ir.Number](data []T, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

// Random makes a tensor of noise.
func Random[T ir.Number](seed uint64, shape ...int) *tensor.Dense {
	return Tensor(Noise[T](seed, ir.Shape(shape).Size()), shape...)
}

// Values lists the elements of any value, in row order.
func Values(t require.TestingT, v gorgonia.Value) []float64 {
	read, _, err := values.Read(v)
	require.NoError(t, err)
	return read.Values()
}
