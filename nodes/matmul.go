package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// MatMul multiplies the matrices on the last two axes, and broadcasts the axes before those.
func MatMul(a, b *Node) (*Node, error) { return graph.Apply(op.MatMul{}, a, b) }

// Linear is x times the transpose of a weight of shape [outputs, inputs], plus the bias, which may be nil.
func Linear(x, weight, bias *Node) (*Node, error) {
	y, err := graph.Apply(op.MatMul{Transpose: [2]bool{false, true}}, x, weight)
	if err != nil || bias == nil {
		return y, err
	}
	return Add(y, bias)
}

// matMulGradient is a product too: the gradient takes this argument's place, and the other is transposed once more.
func matMulGradient(m op.MatMul, b backward, arg int) *expr {
	factors, transposed := [2]*expr(b.In), m.Transpose
	factors[arg] = b.Grad
	transposed[arg], transposed[1-arg] = false, !transposed[1-arg]
	if m.Transpose[arg] { // The product of the transposes, in the other order, is the transpose.
		factors = [2]*expr{factors[1], factors[0]}
		transposed = [2]bool{!transposed[1], !transposed[0]}
	}
	if len(b.In[arg].Type.Shape) == 2 && len(b.Grad.Type.Shape) > 2 {
		if sum := sumOfProducts(factors, transposed); sum != nil {
			return sum
		}
	}
	return graph.NewExpr(op.MatMul{Transpose: transposed}, factors[:]...).SumTo(b.In[arg])
}

// sumOfProducts adds up a batch of products by making the batch part of one product's depth, as a linear layer's weight needs.
// It returns nil if that would take copies of the factors that are larger than the batch of products.
func sumOfProducts(factors [2]*expr, transposed [2]bool) *expr {
	wanted := [2]bool{true, false} // Both factors then have a row for each step of the depth.
	copied, product := 0, 1
	for i, factor := range factors {
		shape := factor.Type.Shape
		if transposed[i] != wanted[i] {
			order := factor.Axes()
			slices.Reverse(order[len(order)-2:])
			factor = factor.Apply(op.Transpose{Order: order})
			copied += shape[len(shape)-2:].Size()
		}
		product *= factor.Type.Shape[len(shape)-1]
		factors[i] = factor.Apply(op.StackMatrices{})
	}
	if copied > product {
		return nil
	}
	return graph.NewExpr(op.MatMul{Transpose: wanted}, factors[:]...)
}

func init() {
	graph.Register(matMulGradient)
	graph.Register(reshaped[op.StackMatrices])
}
