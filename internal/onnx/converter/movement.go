package converter

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

func (c *call) reshape() *model.Value {
	if c.hasRunTimeShape() {
		return c.x.value.Do("Reshape", c.Args[1].int64s())
	}
	if slices.EqualFunc(c.x.lengths, c.out, (*length).same) {
		return c.x.value
	}
	return reshape(c.x.value, c.out...)
}

// reshape writes a lone free length as -1, which keeps the shape a constant.
func reshape(x *model.Value, to ...*length) *model.Value {
	shape := numbers(to)
	if first := slices.Index(shape, -1); slices.Contains(shape[first+1:], -1) {
		return x.Do("Reshape", vector(to...))
	}
	return x.Reshape(shape...)
}

// slice is n elements along an axis, from start on.
func slice(x *model.Value, axis, start int, n *length) *model.Value {
	return x.Do("Slice", model.Ints(start), n.shifted(start).vector(), model.Ints(axis))
}

func (c *call) crop(p ir.Crop) *model.Value {
	if o, isNarrow := c.Op.(op.Narrow); isNarrow && c.Args != nil {
		return c.narrow(o)
	}
	var starts, axes, steps []int
	var ends []*length
	for axis, n := range c.out {
		if n.same(c.x.lengths[axis]) {
			continue
		}
		start, step, end := p.Start[axis], p.Step[axis], n
		if s, ok := c.Op.(op.Slice); ok && n.free { // ONNX clamps the bounds as eddy does.
			start = s.Start
			step = min(s.Step, ir.MaxLength)
			end = fixed(min(s.End, ir.MaxLength))
		} else if !n.free {
			end = fixed(start + (n.n-1)*step + 1)
		}
		starts = append(starts, start)
		ends = append(ends, end)
		axes = append(axes, axis)
		steps = append(steps, step)
	}
	if axes == nil {
		return c.x.value
	}
	return c.x.value.Do("Slice", model.Ints(starts...), vector(ends...), model.Ints(axes...), model.Ints(steps...))
}

// padded adds zeros before and after one axis.
func padded(x *model.Value, rank, axis, before, after int) *model.Value {
	pads := make([]int, 2*rank)
	pads[axis], pads[rank+axis] = before, after
	return x.Do("Pad", model.Ints(pads...))
}

func (c *call) embed(p ir.Embed) *model.Value {
	y, rank := c.x.value, len(c.out)
	_, toLike := c.Op.(op.PadTo)
	pads := make([]*length, 2*rank)
	for axis, n := range c.x.Shape {
		if step := p.Step[axis]; step > 1 && n > 1 { // The gaps read a zero that is added at the end.
			places := slices.Repeat([]int{n}, (n-1)*step+1)
			for i := range n {
				places[i*step] = i
			}
			y = padded(y, rank, axis, 0, 1).Gather(axis, model.Ints(places...))
			n = len(places)
		}
		pads[axis] = fixed(p.Start[axis])
		pads[rank+axis] = fixed(c.out[axis].n - n - p.Start[axis])
		if toLike && !c.out[axis].same(c.x.lengths[axis]) {
			pads[rank+axis] = c.out[axis].Minus(c.x.lengths[axis])
		}
	}
	if !slices.ContainsFunc(pads, func(l *length) bool { return !l.is(0) }) {
		return y
	}
	return y.Do("Pad", vector(pads...))
}

func (c *call) concat(p ir.Concat) *model.Value {
	parts := make([]*model.Value, len(c.Operands))
	for i, part := range c.Operands {
		parts[i] = part.value
	}
	return model.Concat(p.Axis, parts...)
}

// checkedPlaces is an index in which a negative place, which ONNX would count from the end, becomes one that it refuses too.
func checkedPlaces(index *Tensor) *model.Value {
	if known, isConstant := index.value.Tensor(); isConstant && !slices.ContainsFunc(known.Values(), func(place float64) bool { return place < 0 }) {
		return index.value
	}
	return index.scalar(0).Do("Greater", index.value).Do("Where", index.scalar(ir.MaxLength), index.value)
}

func (c *call) gather(p ir.Gather) *model.Value {
	index := c.Operands[1]
	places := checkedPlaces(index)
	if p.Scatter {
		return scatter(c.x, places.Do("Expand", vector(c.x.lengths...)), p.Axis, c.out...)
	}
	if others := slices.Delete(slices.Clone(index.lengths), p.Axis, p.Axis+1); product(others).is(1) {
		return c.x.value.Gather(p.Axis, places.Reshape(-1))
	}
	return gatherElements(c.x.value, p.Axis, places.Do("Expand", vector(c.out...)))
}

func gatherElements(x *model.Value, axis int, places *model.Value) *model.Value {
	return x.Do("GatherElements", places).With("axis", axis)
}

// scatter adds x's elements into a tensor of zeros.
func scatter(x *Tensor, places *model.Value, axis int, shape ...*length) *model.Value {
	zeros := x.scalar(0).Do("Expand", vector(shape...))
	return zeros.Do("ScatterElements", places, x.value).With("axis", axis).With("reduction", "add")
}

func (c *call) pick(p ir.Pick) *model.Value {
	planes := func(x *model.Value) *model.Value { return x.Do("Reshape", model.Ints(0, 0, -1)) } // A 0 keeps that length.
	flat, places := &Tensor{Type: c.x.Type, value: planes(c.x.value)}, planes(c.Operands[1].value)
	if p.Scatter {
		return reshape(scatter(flat, places, 2, c.out[0], c.out[1], c.out[2].Times(c.out[3])), c.out...)
	}
	return reshape(gatherElements(flat.value, 2, places), c.out...)
}
