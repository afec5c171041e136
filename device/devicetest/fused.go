package devicetest

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// body draws the body of a loop. None of its steps could turn a difference in rounding into a jump.
type body struct {
	*generator
	ir.Program
	dtype    ir.DType
	shape    ir.Shape
	operands []ir.Tensor
}

func (b *body) input(shape ir.Shape) *ir.Value {
	b.operands = append(b.operands, b.noise(b.dtype, shape))
	return b.Append(ir.Origin{}, ir.Input{Slot: len(b.operands) - 1}, ir.Type{DType: b.dtype, Shape: shape})
}

func (b *body) apply(p ir.Primitive, shape ir.Shape, operands ...*ir.Value) *ir.Value {
	return b.Append(ir.Origin{}, p, ir.Type{DType: b.dtype, Shape: shape}, operands...)
}

// elementwise adds a step on x, and perhaps on a new input or on one of the other values.
func (b *body) elementwise(x *ir.Value, others []*ir.Value) *ir.Value {
	switch shape := x.Type.Shape; b.IntN(3) {
	case 0:
		return b.apply(oneOf(b.generator, ir.Neg, ir.Abs, ir.Tanh, ir.Sigmoid), shape, x)
	case 1:
		return b.apply(oneOf(b.generator, ir.Add, ir.Sub, ir.Max, ir.Min), shape, oneOf(b.generator, others...), x)
	default:
		return b.apply(oneOf[ir.Primitive](b.generator, ir.Mul, b.gate()), shape, x, b.input(oneOf(b.generator, shape, b.shrunk(shape))))
	}
}

// reduction adds a mean or an extreme of x, at times with further work on it.
func (b *body) reduction(x *ir.Value, to ir.Shape) *ir.Value {
	fold := oneOf(b.generator, ir.Add, ir.Add, ir.Max, ir.Min)
	reduced := b.apply(ir.Reduce{Fold: fold}, to, x)
	if fold == ir.Add {
		count := ir.TensorOf(ir.Type{DType: b.dtype}, float64(x.Type.Shape.Size()/to.Size()))
		reduced = b.apply(ir.Div, to, reduced, b.apply(ir.Literal{Data: count.Data}, nil))
	} else {
		reduced = b.apply(ir.Tanh, to, reduced)
	}
	return reduced
}

// loop has several results, and work that uses its reductions. Half of those are along the rows, as a layer norm's.
func loop(g *generator) Case {
	shape := oneOf(g, g.shape(0), ir.Shape{g.between(2, 150), oneOf(g, 3, 16, 36, 130)})
	b := &body{generator: g, dtype: g.float(), shape: shape}
	x := b.input(shape)
	values := []*ir.Value{x}
	for range g.between(2, 9) {
		next := b.elementwise(x, values)
		x = next
		if len(shape) > 0 && g.oneIn(3) {
			next = b.reduction(x, oneOf(g, g.shrunk(shape), shape.With(len(shape)-1, 1)))
			x = b.apply(ir.Sub, shape, x, next)
		}
		values = append(values, next)
		if g.oneIn(3) && next != x {
			b.Outputs = append(b.Outputs, next)
		} else if g.oneIn(6) {
			b.Outputs = append(b.Outputs, x)
		}
	}
	if !slices.Contains(b.Outputs, x) {
		b.Outputs = slices.Insert(b.Outputs, 0, x)
	}
	return Case{ir.Loop{Body: &b.Program}, b.operands, b.Outputs[0].Type}
}

func loopWithOneResult(g *generator) Case {
	c := loop(g)
	body := c.Primitive.(ir.Loop).Body
	body.Outputs = body.Outputs[:1]
	return c
}

func epilogue(g *generator) Case {
	c := oneOf(g, conv, matMul)(g)
	for ir.IsFilter(c.Primitive, ir.Result) {
		c = conv(g)
	}
	b := &body{generator: g, dtype: c.Result.DType}
	values := []*ir.Value{b.input(c.Result.Shape)}
	for range g.between(1, 4) {
		values = append(values, b.elementwise(values[len(values)-1], values))
	}
	b.Outputs = values[len(values)-1:]
	p := ir.Epilogue{Product: c.Primitive, Operands: len(c.Operands), Work: ir.Loop{Body: &b.Program}}
	return Case{p, append(c.Operands, b.operands[1:]...), c.Result}
}

func embedSum(g *generator) Case {
	var p ir.EmbedSum
	var parts []ir.Tensor
	whole, dtype := g.shape(1), g.float()
	for range g.between(1, 5) {
		box, part := g.boxIn(whole)
		p.Boxes = append(p.Boxes, box)
		parts = append(parts, g.noise(dtype, part))
	}
	return caseOf(p, whole, parts...)
}

// strided puts some tensors of a case into wider buffers, as the parts of a concatenation along the last axis are.
func strided(g *generator) Case {
	c := oneOf(g, loop, loop, binary, reduce, copying, crop, transpose, conv, matMul, epilogue)(g)
	operands := c.operandTypes()
	p := ir.AsStrided(c.Primitive, operands, c.Result)
	widen := func(windows []ir.Window, types []ir.Type) {
		for i, t := range types {
			if last := len(t.Shape) - 1; last >= 0 && t.Shape[last] >= 16 && g.oneIn(2) {
				before := oneOf(g, 0, 2, 16)
				windows[i] = ir.Window{Offset: before, Strides: t.Shape.With(last, before+t.Shape[last]+oneOf(g, 0, 3, 16)).Strides()}
			}
		}
	}
	widen(p.Operands, operands)
	widen(p.Results, ir.ResultTypes(c.Primitive, operands, c.Result))
	c.Primitive = p
	return c
}

// norm is a norm or its gradient.
func norm(g *generator) Case {
	shape := ir.Shape{g.between(2, 3), oneOf(g, 4, 8), g.between(3, 9), oneOf(g, 4, 8, 36)}
	kind := g.IntN(4)
	p := [...]ir.Norm{{Axes: []int{3}}, {Axes: []int{0, 2, 3}}, {Axes: []int{0, 1, 2}}, {Axes: []int{1, 2}, Groups: 2}}[kind]
	p.Epsilon, p.Uncentred = 1e-5, g.oneIn(4)
	parameters := [...]ir.Shape{shape[3:], {shape[1], 1, 1}, shape[3:], shape[3:]}[kind]
	dtype := g.float()
	c := caseOf(p, shape, g.noise(dtype, shape), g.noise(dtype, parameters), g.noise(dtype, parameters))
	if g.oneIn(2) {
		results, _, err := c.reference(p)
		try(err)
		c.Primitive = ir.NormGradient{Of: p}
		c.Operands = slices.Concat(c.Operands, []ir.Tensor{g.noise(dtype, shape)}, results[1:])
	}
	return c
}

// composite draws the primitives that a device may well decline, since it then gets their parts.
func composite(g *generator) Case {
	if g.request%2 == 0 {
		return norm(g)
	}
	dtype, queries, keys := g.float(), ir.Shape{2, g.between(1, 9), 8}, ir.Shape{2, g.between(1, 9), 8}
	return caseOf(ir.Attention{Causal: g.oneIn(2)}, queries, g.noise(dtype, queries), g.noise(dtype, keys), g.noise(dtype, keys))
}

// normAsLoop is what a plan gives a device that declines a norm: a loop of its parts.
func normAsLoop(g *generator) Case {
	c := norm(g)
	body := ir.Expansion(c.Primitive.(ir.Composite), c.operandTypes(), c.Result)
	for i, output := range body.Outputs {
		if !output.IsComputed() || slices.Index(body.Outputs, output) < i {
			body.Outputs[i] = body.Append(output.Origin, ir.Broadcast{}, output.Type, output)
		}
	}
	c.Primitive = ir.Loop{Body: body}
	return c
}
