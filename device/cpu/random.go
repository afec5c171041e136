package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// random hashes each element's place with SplitMix64, so any task can start anywhere.
func random(p ir.Random, s signature) kernel {
	return func(c *call) {
		key, noise := mix(p.Seed+increment*operand[uint64](c, 0)[0]), result[float32](c)
		c.Range(s.out.Shape.Size(), 1, func(_ *team.Scratch, lo, hi int) { fillUniform(noise[lo:hi], key+increment*(p.Start+uint64(lo))) })
	}
}

// increment is SplitMix64's step between states.
const increment = 0x9e3779b97f4a7c15

// mix is SplitMix64's output function.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// fillUniform puts 23 random bits under the exponent of 1, which gives a number from 1 up to 2, and subtracts 1.
func fillUniform(noise []float32, state uint64) {
	for i := range noise {
		noise[i] = math.Float32frombits(uint32(mix(state)>>41)|math.Float32bits(1)) - 1
		state += increment
	}
}
