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

func unary[T simd.Float](p ir.Unary, s signature) kernel {
	one, minusOne := simd.Scalar([]T{1}), simd.Scalar([]T{-1})
	return func(c *call) {
		c.Range(s.out.Shape.Size(), 1, func(_ *team.Scratch, lo, hi int) {
			y, x, n := simd.Rows(result[T](c)[lo:], 0), simd.Rows(operand[T](c, 0)[lo:], 0), hi-lo
			switch p {
			case ir.Neg:
				simd.Map(simd.Mul, y, x, minusOne, 1, n, 0)
			case ir.Sigmoid:
				simd.Map(simd.Mul, y, x, minusOne, 1, n, 0)
				simd.Apply(simd.Exp, y, y, 1, n)
				simd.Map(simd.Add, y, y, one, 1, n, 0)
				simd.Map(simd.Div, y, one, y, 1, n, 0)
			default:
				simd.Apply(unaryFuncs[p], y, x, 1, n)
			}
		})
	}
}

func binary[T ir.Number](f simd.Func, slope T, s signature) kernel {
	shape := s.out.Shape
	n := newNest(loops(shape, shape.Strides(), broadcastStrides(s.in[0].Shape, len(shape)), broadcastStrides(s.in[1].Shape, len(shape))))
	return func(c *call) {
		y, a, b := result[T](c), operand[T](c, 0), operand[T](c, 1)
		n.each(c.Team, team.Grain, func(at offsets, rows, cols int) {
			simd.Map(f, view(&n, y, at, 0), view(&n, a, at, 1), view(&n, b, at, 2), rows, cols, slope)
		})
	}
}

func cast(s signature) kernel {
	part := func(t ir.Type, data []byte, lo, hi int) ir.Tensor {
		return ir.Tensor{Type: t, Data: data[lo*t.DType.Size() : hi*t.DType.Size()]}
	}
	return func(c *call) {
		c.Range(s.out.Shape.Size(), 1, func(_ *team.Scratch, lo, hi int) {
			part(s.out, c.out, lo, hi).Assign(part(s.in[0], c.in[0], lo, hi))
		})
	}
}
