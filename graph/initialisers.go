package graph

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Initialiser gives a tensor of zeros its first value.
type Initialiser func(t ir.Tensor, random *rand.Rand) error

// Zeros leaves every element 0.
func Zeros(ir.Tensor, *rand.Rand) error { return nil }

// Fill sets every element to one value.
func Fill(value float64) Initialiser {
	return func(t ir.Tensor, random *rand.Rand) error {
		if !t.DType.Holds(value) {
			return fmt.Errorf("%v is no %v", value, t.DType)
		}
		return Draw(func(*rand.Rand) float64 { return value })(t, random)
	}
}

// Normal draws from a normal distribution with mean 0.
func Normal(deviation float64) Initialiser {
	return Draw(func(r *rand.Rand) float64 { return deviation * r.NormFloat64() })
}

// Uniform draws evenly from lo up to hi.
func Uniform(lo, hi float64) Initialiser {
	return Draw(func(r *rand.Rand) float64 { return lo + (hi-lo)*r.Float64() })
}

// He is normal with variance 2 / fan-in, for a weight of shape [outputs, inputs, ...] before a ReLU.
func He(t ir.Tensor, random *rand.Rand) error {
	in, _ := fans(t.Shape)
	return Normal(math.Sqrt(2/in))(t, random)
}

// Glorot is uniform with variance 2 / (fan-in + fan-out).
func Glorot(t ir.Tensor, random *rand.Rand) error {
	in, out := fans(t.Shape)
	limit := math.Sqrt(6 / (in + out))
	return Uniform(-limit, limit)(t, random)
}

// fans counts the inputs that each output reads, and the outputs that each input reaches.
func fans(shape ir.Shape) (in, out float64) {
	shape = shape.Raised(max(len(shape), 2))
	return float64(shape[1:].Size()), float64(shape[0] * shape[2:].Size())
}

// Draw calls next for each element, in row order. An integer element drops the fraction.
func Draw(next func(*rand.Rand) float64) Initialiser {
	return func(t ir.Tensor, random *rand.Rand) error {
		batch, size := make([]float64, min(t.Shape.Size(), 4096)), t.DType.Size()
		for rest := t.Data; len(rest) > 0; rest = rest[len(batch)*size:] {
			batch = batch[:min(len(batch), len(rest)/size)]
			for i := range batch {
				batch[i] = next(random)
			}
			drawn := ir.Tensor{Type: ir.Type{DType: ir.Float64}, Data: ir.Reinterpret[byte](batch)}
			if err := drawn.CheckRange(t.DType); err != nil {
				return err
			}
			ir.Tensor{Type: t.Type, Data: rest}.SetValues(batch)
		}
		return nil
	}
}

// From copies a tensor of the same shape, converting its elements.
func From(value tensor.Tensor) Initialiser {
	return func(t ir.Tensor, _ *rand.Rand) error {
		held, _, err := values.Read(value)
		if err != nil {
			return err
		}
		if !t.Equal(t.Shaped(held.Shape)) {
			return fmt.Errorf("a value of shape %v cannot fill %v", held.Shape, t.Shape)
		}
		return t.AssignExact(held)
	}
}
