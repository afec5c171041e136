package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

var unaryFuncs = [...]simd.Func{
	ir.Abs: simd.Abs, ir.Sign: simd.Sign, ir.Floor: simd.Floor, ir.Sqrt: simd.Sqrt, ir.Exp: simd.Exp,
	ir.Log: simd.Log, ir.Expm1: simd.Expm1, ir.Log1p: simd.Log1p, ir.Sin: simd.Sin, ir.Cos: simd.Cos, ir.Tanh: simd.Tanh, ir.Erf: simd.Erf,
}

var binaryFuncs = [...]simd.Func{
	ir.Add: simd.Add, ir.Sub: simd.Sub, ir.Mul: simd.Mul, ir.Div: simd.Div, ir.DivOrZero: simd.DivOrZero,
	ir.Pow: simd.Pow, ir.Max: simd.Max, ir.Min: simd.Min, ir.Greater: simd.Greater, ir.AtLeast: simd.AtLeast, ir.Equal: simd.Equal,
}

// function computes one block of an element-wise primitive. A unary one ignores b.
type function[T ir.Number] func(dst, a, b simd.Matrix[T], rows, n int)

func functionOf[T ir.Number](p ir.Primitive) function[T] {
	apply := func(f simd.Func, slope T) function[T] {
		return func(dst, a, b simd.Matrix[T], rows, n int) { simd.Map(f, dst, a, b, rows, n, slope) }
	}
	switch p := p.(type) {
	case ir.Binary:
		return apply(binaryFuncs[p], 0)
	case ir.Gate:
		return apply(simd.Gate, T(p.Slope))
	}
	if p != ir.Neg && p != ir.Sigmoid {
		return apply(unaryFuncs[p.(ir.Unary)], 0)
	}
	units := []T{1, 0}
	units[1] = -units[0]
	one, minusOne := simd.Scalar(units), simd.Scalar(units[1:])
	return func(dst, a, _ simd.Matrix[T], rows, n int) {
		if simd.Map(simd.Mul, dst, a, minusOne, rows, n, 0); p == ir.Sigmoid {
			simd.Apply(simd.Exp, dst, dst, rows, n)
			simd.Map(simd.Add, dst, dst, one, rows, n, 0)
			simd.Map(simd.Div, dst, one, dst, rows, n, 0)
		}
	}
}

// elementwise runs a chain, or one primitive as a chain, a block at a time: all but the last link's results stay in the cache.
func elementwise[T ir.Number](p ir.Primitive, s signature) kernel {
	chain, ok := p.(ir.Chain)
	if !ok {
		chain.Links = []ir.Link{{Primitive: p, Args: []int{0, len(s.in) - 1}}}
	}
	var functions []function[T]
	for _, link := range chain.Links {
		functions = append(functions, functionOf[T](link.Primitive))
	}
	strides := [][]int{s.out.Shape.Strides()}
	for _, t := range s.in {
		strides = append(strides, broadcastStrides(t.Shape, len(s.out.Shape)))
	}
	n, operands, last := newNest(loops(s.out.Shape, strides...)), len(s.in), len(functions)-1
	return func(c *call) {
		n.each(c.Team, team.Grain, func(s *team.Scratch, at offsets, rows, cols int) {
			s.Scope(func() {
				size := simd.Pitch(rows * cols)
				between := team.Take[T](s, last*size)
				value := func(i int) simd.Matrix[T] {
					switch {
					case i < operands:
						return view(&n, operand[T](c, i), at, 1+i)
					case i < operands+last:
						return simd.Rows(between[(i-operands)*size:], cols)
					}
					return view(&n, result[T](c), at, 0)
				}
				for i, link := range chain.Links {
					functions[i](value(operands+i), value(link.Args[0]), value(link.Args[len(link.Args)-1]), rows, cols)
				}
			})
		})
	}
}

func cast(p ir.Cast, s signature) kernel {
	part := func(t ir.Type, data []byte, lo, hi int) ir.Tensor {
		return ir.Tensor{Type: t.Shaped(ir.Shape{hi - lo}), Data: data[lo*t.DType.Size() : hi*t.DType.Size()]}
	}
	return func(c *call) {
		c.Range(s.out.Shape.Size(), 1, func(_ *team.Scratch, lo, hi int) {
			from := part(s.in[0], c.in[0], lo, hi)
			if p.Checked {
				if err := from.CheckRange(s.out.DType); err != nil {
					panic(err)
				}
			}
			part(s.out, c.out, lo, hi).Assign(from)
		})
	}
}
