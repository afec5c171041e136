package synth

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// random draws from the distributions that scenes and textures are made of.
type random struct{ *rand.Rand }

// newRandom returns a source that is independent of those for every other seed and stream.
func newRandom(seed, stream uint64) random {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], stream)
	return random{rand.New(rand.NewChaCha8(key))}
}

func (r random) chance(probability float64) bool { return r.Float64() < probability }

func (r random) uniform(low, high float64) float64 { return low + (high-low)*r.Float64() }

func (r random) logUniform(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }

// mostlyNear returns a value between two positive ones, far more often near the first.
func (r random) mostlyNear(usual, rare float64) float64 {
	u := r.Float64()
	return usual * math.Pow(rare/usual, u*u*u*u)
}

func (r random) normal(deviation float64) float32 { return float32(deviation * r.NormFloat64()) }

func (r random) angle() float64 { return r.uniform(0, 2*math.Pi) }

// orientation returns an angle that favours the axes, as man-made things do.
func (r random) orientation() float64 {
	if r.chance(0.25) {
		return float64(r.IntN(4))*math.Pi/2 + r.uniform(-0.05, 0.05)
	}
	return r.angle()
}

func (r random) pointIn(width, height float64) point {
	return point{r.uniform(0, width), r.uniform(0, height)}
}

func pick[T any](r random, choices []T) T { return choices[r.IntN(len(choices))] }
