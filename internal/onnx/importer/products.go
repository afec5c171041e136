package importer

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

func matMul(c *call) node { return matrixProduct(c.in(0), c.in(1)) }

// matrixProduct is NumPy's matmul, which also takes vectors and integers.
func matrixProduct(a, b node) node {
	switch {
	case !dtypeOf(a).IsFloat():
		return asFloats(a, func(a node) node { return matrixProduct(a, cast(b, ir.Float64)) })
	case rank(b) == 1:
		return squeezed(matrixProduct(a, unsqueezed(b, 1)), -1)
	case rank(a) == 1:
		return squeezed(matrixProduct(unsqueezed(a, 0), b), -2)
	}
	return must(nodes.MatMul(a, b))
}

func gemm(c *call) node {
	c.ignore("broadcast")
	a, b := c.in(0), c.in(1)
	requireRank(a, 2, 2)
	requireRank(b, 2, 2)
	if c.flag("transA") {
		a = swapped(a)
	}
	var y node
	switch isTransposed := c.flag("transB"); {
	case isTransposed && dtypeOf(a).IsFloat():
		y = must(nodes.Linear(a, b, nil))
	case isTransposed:
		y = matrixProduct(a, swapped(b))
	default:
		y = matrixProduct(a, b)
	}
	y = scaled(y, c.float("alpha", 1))
	if beta, bias := c.float("beta", 1), c.optional(2); bias != nil && beta != 0 {
		return add(y, scaled(bias, beta))
	}
	return y
}

func einsum(c *call) node {
	equation, operands := c.text("equation", ""), c.all()
	return asFloats(operands[0], func(first node) node {
		for i, x := range operands {
			operands[i] = cast(x, dtypeOf(first))
		}
		return must(nodes.Einsum(equation, operands...))
	})
}
