package devicetest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eddy/eddy/ir"
)

var generators = map[string]func(*generator) Case{
	"unary": unary, "binary": binary, "gate": gate, "cast": cast, "quantize": quantize, "random": random,
	"broadcast": broadcast, "copy": copying, "transpose": transpose, "crop": crop, "embed": embed, "concat": concat,
	"reduce": reduce, "softmax": softmax, "arg_max": argMax, "gather": gather, "matmul": matMul,
	"resample": resample, "max_pool": maxPool, "pick": pick, "conv": conv, "correlation": correlation,
	"grid_sample": gridSample, "window_correlation": windowCorrelation, "cumsum": cumSum, "top_k": topK, "put": put, "hard": hard,
	"assign": assign, "sgd": sgd, "adam": adam, "join": join,
}

// fusedGenerators draw the primitives that a [device.Fuser] never sees.
var fusedGenerators = map[string]func(*generator) Case{"loop": loopWithOneResult, "epilogue": epilogue, "embed_sum": embedSum}

// extendedGenerators draw the requests that only a [device.Extended] device sees.
var extendedGenerators = map[string]func(*generator) Case{"results": loop, "strided": strided, "composite": composite, "norm_as_loop": normAsLoop}

// generator draws the parts of a case.
type generator struct {
	*rand.Rand
	request int // its number among those of its kind, so that each function of a family gets its turn
	finite  bool
	unfused bool // primitives are to be as ops give them
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) between(lo, hi int) int { return lo + g.IntN(hi-lo+1) }
func (g *generator) oneIn(n int) bool       { return g.IntN(n) == 0 }
func (g *generator) float() ir.DType        { return oneOf(g, ir.Float32, ir.Float32, ir.Float64) }

func (g *generator) number() ir.DType {
	return oneOf(g, ir.Float32, ir.Float32, ir.Float32, ir.Float64, ir.Int32, ir.Int64, ir.Uint8)
}

// shape has a rank of at least least, and at most one long axis.
func (g *generator) shape(least int) ir.Shape {
	s := make(ir.Shape, g.between(least, 4))
	for axis := range s {
		s[axis] = oneOf(g, 1, 2, 3, 4, 9)
	}
	if len(s) > 0 && g.oneIn(2) {
		axis := g.IntN(len(s))
		s[axis] = max(oneOf(g, 64, 700, 20011)*s[axis]/s.Size(), 1)
	}
	return s
}

// shrunk broadcasts to s.
func (g *generator) shrunk(s ir.Shape) ir.Shape {
	s = slices.Clone(s)
	for axis := range s {
		s[axis] = oneOf(g, 1, s[axis])
	}
	return s[min(g.IntN(2), len(s)):]
}

func (g *generator) fill(t ir.Type, draw func() float64) ir.Tensor {
	values := make([]float64, t.Shape.Size())
	for i := range values {
		values[i] = draw()
	}
	return ir.TensorOf(t, values...)
}

func (g *generator) noise(dtype ir.DType, shape ir.Shape) ir.Tensor {
	draw := g.NormFloat64
	switch dtype {
	case ir.Uint8:
		draw = func() float64 { return float64(g.IntN(256)) }
	case ir.Int32, ir.Int64:
		draw = func() float64 { return float64(g.between(-50, 50)) }
	}
	return g.fill(ir.Type{DType: dtype, Shape: shape}, draw)
}

// awkward is noise, at times with ties, zeros, NaNs and infinities in it.
func (g *generator) awkward(dtype ir.DType, shape ir.Shape) ir.Tensor {
	if !dtype.IsFloat() || g.oneIn(2) {
		return g.noise(dtype, shape)
	}
	rarity := oneOf(g, 10, shape.Size(), math.MaxInt32)
	return g.fill(ir.Type{DType: dtype, Shape: shape}, func() float64 {
		if !g.finite && g.oneIn(rarity) {
			return oneOf(g, math.NaN(), math.Inf(1), math.Inf(-1))
		}
		return math.Round(2*g.NormFloat64()) / 2
	})
}

func caseOf(p ir.Primitive, result ir.Shape, operands ...ir.Tensor) Case {
	return Case{p, operands, operands[0].Shaped(result)}
}

func scalar(dtype ir.DType, value float64) ir.Tensor {
	return ir.TensorOf(ir.Type{DType: dtype}, value)
}
