package devicetest

import "github.com/eddy/eddy/ir"

func unary(g *generator) Case {
	x := g.awkward(g.float(), g.shape(0))
	return caseOf(ir.Unary(g.request%int(ir.UnaryCount)), x.Shape, x)
}

// pair is two operands that together span a shape.
func (g *generator) pair(p ir.Primitive, dtype ir.DType) Case {
	shape := g.shape(0)
	a, b := g.awkward(dtype, shape), g.awkward(dtype, oneOf(g, shape, g.shrunk(shape)))
	if g.oneIn(2) {
		a, b = b, a
	}
	return caseOf(p, shape, a, b)
}

func binary(g *generator) Case {
	p := ir.Binary(g.request % int(ir.BinaryCount))
	c := g.pair(p, g.number())
	if p == ir.Pow && !c.Result.DType.IsFloat() { // Go leaves a power that overflows undefined
		for i, t := range c.Operands {
			c.Operands[i] = g.fill(t.Type, func() float64 { return float64(g.IntN(4)) })
		}
	}
	return c
}

func (g *generator) gate() ir.Gate { return ir.Gate{Slope: oneOf(g, 0, 0.1, -2)} }

func gate(g *generator) Case { return g.pair(g.gate(), g.float()) }

func hard(g *generator) Case {
	f := ir.Hard(g.IntN(int(ir.HardCount)))
	if f.Arity() == 2 {
		return g.pair(f, g.float())
	}
	x := g.awkward(g.float(), g.shape(0))
	return caseOf(f, x.Shape, x)
}

func cast(g *generator) Case {
	x := g.fill(ir.Type{DType: g.number(), Shape: g.shape(0)}, func() float64 { return 255 * g.Float64() })
	return Case{ir.Cast{}, []ir.Tensor{x}, ir.Type{DType: g.number(), Shape: x.Shape}}
}

func quantize(g *generator) Case {
	x := g.awkward(g.float(), g.shape(0))
	return caseOf(ir.Quantize{Range: oneOf(g, 1, 2.5)}, x.Shape, x)
}

func random(g *generator) Case {
	return Case{ir.Random{Seed: g.Uint64()}, []ir.Tensor{scalar(ir.Int64, float64(g.Int64N(1<<40)))}, ir.Type{Shape: g.shape(0)}}
}

// update draws some tensors of one type, and then scalars.
func (g *generator) update(p ir.Update, dtype ir.DType, scalars ...float64) Case {
	c, shape := Case{Primitive: p}, g.shape(0)
	for range p.Changes() + 1 {
		c.Operands = append(c.Operands, g.noise(dtype, shape))
	}
	for _, v := range scalars {
		c.Operands = append(c.Operands, scalar(ir.Float64, v))
	}
	return c
}

func assign(g *generator) Case { return g.update(ir.Assign{}, g.number()) }

func sgd(g *generator) Case {
	return g.update(ir.SGD{Momentum: oneOf(g, 0, 0.9), Decay: oneOf(g, 0, 0.1), Nesterov: g.oneIn(2)}, g.float(), g.Float64(), g.Float64())
}

func adam(g *generator) Case {
	p := ir.Adam{Beta1: oneOf(g, 0, 0.9), Beta2: 0.99, Epsilon: oneOf(g, 1e-8, 0.1), Decay: oneOf(g, 0, 0.1), Decoupled: g.oneIn(2)}
	c := g.update(p, g.float(), g.Float64(), g.Float64(), oneOf(g, 0., 1, 500))
	c.Operands[2] = g.fill(c.Operands[2].Type, func() float64 { return 0.1 + g.Float64() })
	return c
}

func join(g *generator) Case {
	return Case{Primitive: ir.Join{}, Operands: []ir.Tensor{g.noise(g.number(), g.shape(0))}}
}
