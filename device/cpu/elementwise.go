package cpu

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// Neg and Sigmoid have no entry: functionOf makes them from others.
var unaryFuncs = map[ir.Unary]simd.Func{
	ir.Abs: simd.Abs, ir.Sign: simd.Sign, ir.Floor: simd.Floor, ir.Sqrt: simd.Sqrt, ir.Exp: simd.Exp,
	ir.Log: simd.Log, ir.Expm1: simd.Expm1, ir.Log1p: simd.Log1p, ir.Sin: simd.Sin, ir.Cos: simd.Cos, ir.Tanh: simd.Tanh, ir.Erf: simd.Erf,
}

var binaryFuncs = map[ir.Binary]simd.Func{
	ir.Add: simd.Add, ir.Sub: simd.Sub, ir.Mul: simd.Mul, ir.Div: simd.Div, ir.DivOrZero: simd.DivOrZero,
	ir.Pow: simd.Pow, ir.Max: simd.Max, ir.Min: simd.Min, ir.Greater: simd.Greater, ir.AtLeast: simd.AtLeast, ir.Equal: simd.Equal,
}

// function computes one block of an element-wise primitive. A unary one ignores b.
type function[T ir.Number] func(dst, a, b simd.Matrix[T], rows, n int)

// functionOf returns nil for a primitive that has no vector kernel.
func functionOf[T ir.Number](p ir.Primitive) function[T] {
	switch p := p.(type) {
	case ir.Copy:
		return mapWith[T](simd.Identity, 0)
	case ir.Gate:
		return mapWith(simd.Gate, T(p.Slope))
	case ir.Binary:
		if f, ok := binaryFuncs[p]; ok {
			return mapWith[T](f, 0)
		}
	case ir.Unary:
		if f, ok := unaryFuncs[p]; ok {
			return mapWith[T](f, 0)
		}
		return composedFunction[T](p)
	}
	return nil
}

func mapWith[T ir.Number](f simd.Func, slope T) function[T] {
	return func(dst, a, b simd.Matrix[T], rows, n int) { simd.Map(f, dst, a, b, rows, n, slope) }
}

// composedFunction makes a function from several vector kernels, or returns nil.
func composedFunction[T ir.Number](p ir.Unary) function[T] {
	unit := T(1)
	one, minusOne := simd.Scalar([]T{unit}), simd.Scalar([]T{-unit})
	switch p {
	case ir.Neg:
		return func(dst, a, _ simd.Matrix[T], rows, n int) { simd.Map(simd.Mul, dst, a, minusOne, rows, n, 0) }
	case ir.Sigmoid:
		return func(dst, a, _ simd.Matrix[T], rows, n int) {
			simd.Map(simd.Mul, dst, a, minusOne, rows, n, 0)
			simd.Apply(simd.Exp, dst, dst, rows, n)
			simd.Map(simd.Add, dst, dst, one, rows, n, 0)
			simd.Map(simd.Div, dst, one, dst, rows, n, 0)
		}
	}
	return nil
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
