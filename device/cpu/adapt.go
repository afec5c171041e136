package cpu

import (
	"slices"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// conversion takes tensors to the form that a kernel needs, and its result back.
type conversion struct {
	to, back ir.Primitive
	// converted gives the type in that form of an operand or of [ir.Result], and whether it is converted.
	converted func(position int, t ir.Type) (ir.Type, bool)
}

// inChannelsLast runs a primitive in NCHW on transposed copies. The executor's
// layout pass spares its plans this; single calls come here.
func inChannelsLast(p ir.Primitive, s signature) kernel {
	return conversion{ir.ToNHWC, ir.ToNCHW, func(position int, t ir.Type) (ir.Type, bool) {
		if len(t.Shape) != 4 || ir.IsFilter(p, position) {
			return t, false
		}
		return t.Shaped(ir.Permute(t.Shape, ir.ToNHWC.Order)), true
	}}.around(ir.InChannelsLast(p), s)
}

// inFloat32 runs a primitive on float32 copies of bytes.
func inFloat32(p ir.Primitive, s signature) kernel {
	return conversion{ir.Cast{}, ir.Cast{}, func(_ int, t ir.Type) (ir.Type, bool) {
		return ir.Type{DType: ir.Float32, Shape: t.Shape}, true
	}}.around(p, s)
}

func (v conversion) around(p ir.Primitive, outer signature) kernel {
	inner, before := signature{in: slices.Clone(outer.in), precision: outer.precision}, make([]kernel, len(outer.in))
	var converted bool
	for i, t := range outer.in {
		inner.in[i], converted = v.converted(i, t)
		if converted {
			before[i] = compile(v.to, signature{in: []ir.Type{t}, out: inner.in[i]})
		}
	}
	var after kernel
	inner.out, converted = v.converted(ir.Result, outer.out)
	if converted {
		after = compile(v.back, signature{in: []ir.Type{inner.out}, out: outer.out})
	}
	k := compile(p, inner)
	if k == nil {
		return nil
	}
	return func(c *call) {
		middle := call{Team: c.Team, out: c.out, in: slices.Clone(c.in)}
		for i, convert := range before {
			if convert != nil {
				middle.in[i] = team.Take[byte](&c.Scratch, inner.in[i].Bytes())
				convert(&call{Team: c.Team, out: middle.in[i], in: c.in[i : i+1]})
			}
		}
		if after == nil {
			k(&middle)
			return
		}
		middle.out = team.Take[byte](&c.Scratch, inner.out.Bytes())
		k(&middle)
		after(&call{Team: c.Team, out: c.out, in: [][]byte{middle.out}})
	}
}
