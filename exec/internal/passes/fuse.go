package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// fuseEpilogues has a convolution add its bias and apply its leaky ReLU while the result is in the cache.
func (t target) fuseEpilogues(p *ir.Program) *ir.Program {
	uses := p.Uses()
	return prune(p.Rewrite(func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		for i, x := range operands {
			conv, ok := x.Primitive.(ir.Conv)
			if !ok || conv.Find == ir.ConvWeight || conv.Activation != nil || !x.Type.Equal(v.Type) || x.Origin.Device != v.Origin.Device || t.Fuses(v) {
				continue
			}
			if gate, ok := v.Primitive.(ir.Gate); ok && operands[0] == operands[1] && uses[v.Operands[0]] == 2 {
				conv.Activation = &gate
				return next.Append(x.Origin, conv, v.Type, x.Operands...)
			}
			if v.Primitive == ir.Add && !conv.Bias && uses[v.Operands[i]] == 1 && isPerChannel(operands[1-i], v) {
				conv.Bias = true
				return next.Append(x.Origin, conv, v.Type, append(slices.Clone(x.Operands), operands[1-i])...)
			}
		}
		return next.Keep(v, operands)
	}), isUpdate)
}

func isPerChannel(bias, images *ir.Value) bool {
	return slices.Equal(bias.Type.Shape.Raised(4), ir.Shape{1, 1, 1, images.Type.Shape[3]})
}
