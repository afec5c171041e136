package synth

import (
	"math"
	"slices"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// noiseRun is how many values in a row take their noise from one stretch of the table.
const noiseRun = 64

// sensor imitates an 8-bit camera.
type sensor struct {
	// noise is a table of standard normal values: looking them up is far cheaper than drawing them.
	noise [1 << 14]float32
}

func newSensor(r random) *sensor {
	s := new(sensor)
	for i := range s.noise {
		s.noise[i] = r.normal(1)
	}
	return s
}

// record adds fresh noise of one random strength to the frames, then clamps and rounds them to 8 bits.
func (s *sensor) record(r random, frames ...flow.Frame) {
	deviation := float32(r.logUniform(0.2, 4)) // In 8-bit levels.
	for _, frame := range frames {
		for run := range slices.Chunk(frame.Pix, noiseRun) {
			addNoise(run, s.noise[r.IntN(len(s.noise)-noiseRun):], deviation)
		}
	}
}

func addNoise(values, noise []float32, deviation float32) {
	for i, v := range values {
		level := int32(v*math.MaxUint8 + deviation*noise[i] + 0.5)
		values[i] = float32(min(max(level, 0), math.MaxUint8)) / math.MaxUint8
	}
}
