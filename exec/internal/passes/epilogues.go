package passes

import (
	"slices"

	"github.com/eddy/eddy/ir"
)

// fuseBiases has a convolution add its bias and apply its leaky ReLU, which every convolution kernel does as it stores.
func (t target) fuseBiases(p *ir.Program) *ir.Program {
	uses := p.Uses()
	rewritten := rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		for i, x := range operands {
			conv, isConv := x.Primitive.(ir.Conv)
			if !isConv || conv.Find == ir.ConvWeight || conv.Activation != nil || !t.canFollow(v, x) {
				continue
			}
			if gate, isGate := v.Primitive.(ir.Gate); isGate && operands[0] == operands[1] && uses[v.Operands[0]] == 2 {
				conv.Activation = &gate
				return next.Append(x.Origin, conv, v.Type, x.Operands...)
			}
			if v.Primitive == ir.Add && !conv.Bias && uses[v.Operands[i]] == 1 && isPerChannel(operands[1-i], v) {
				conv.Bias = true
				return next.Append(x.Origin, conv, v.Type, append(slices.Clone(x.Operands), operands[1-i])...)
			}
		}
		return next.Keep(v, operands)
	})
	return pruned(rewritten, isUpdate)
}

// canFollow reports whether v could be computed in the place of a product.
func (t target) canFollow(v, product *ir.Value) bool {
	return product.Type.Equal(v.Type) && product.Origin.Device == v.Origin.Device && !t.Fuses(v)
}

func isPerChannel(bias, images *ir.Value) bool {
	return slices.Equal(bias.Type.Shape.Raised(4), ir.Shape{1, 1, 1, images.Type.Shape[3]})
}

// fuseEpilogues has a convolution or a matrix product do the element-wise work that alone uses its result, if its device can.
func (t target) fuseEpilogues(p *ir.Program) *ir.Program {
	uses, kernelsBefore, kernels := p.Uses(), map[*ir.Value]int{}, 0
	rewritten := rewrite(p, func(next *ir.Program, v *ir.Value, operands []*ir.Value) *ir.Value {
		kernelsBefore[v] = kernels
		if v.IsComputed() {
			kernels++
		}
		// The product moves to where the work is, so the latest is tried first.
		var latest *ir.Value
		for _, operand := range v.Operands {
			isFusible := isProduct(operand) && t.canFollow(v, operand) && uses[operand] == occurrences(v.Operands, operand)
			if isFusible && (latest == nil || kernelsBefore[operand] > kernelsBefore[latest]) {
				latest = operand
			}
		}
		if latest != nil && kernelsBefore[v]-kernelsBefore[latest] <= maxLoopDelay {
			product := operands[slices.Index(v.Operands, latest)]
			if fused := asEpilogue(product, v, operands); fused != nil && t.Accepts(fused) && t.Accepts(product) {
				return next.Keep(fused, fused.Operands)
			}
		}
		return next.Keep(v, operands)
	})
	return pruned(rewritten, isUpdate)
}

func occurrences(values []*ir.Value, v *ir.Value) (count int) {
	for _, other := range values {
		if other == v {
			count++
		}
	}
	return count
}

// asEpilogue joins a product to work on the given operands, among which it is. It returns nil if the work is not element-wise.
func asEpilogue(product, work *ir.Value, operands []*ir.Value) *ir.Value {
	loop, isLoop := work.Primitive.(ir.Loop)
	if !isLoop {
		loop = ir.LoopOf(work.Primitive, ir.TypesOf(operands), work.Type)
	}
	if !loop.IsMap() {
		return nil
	}
	// The body is copied with the product as its first input.
	body, inputs := new(ir.Program), make([]*ir.Value, len(operands))
	first, others := body.Append(product.Origin, ir.Input{}, product.Type), []*ir.Value(nil)
	for i, operand := range operands {
		if operand == product {
			inputs[i] = first
			continue
		}
		others = append(others, operand)
		inputs[i] = body.Append(operand.Origin, ir.Input{Slot: len(others)}, operand.Type)
	}
	body.Outputs = loop.Expand(body, &ir.Value{Operands: inputs, Origin: work.Origin})
	epilogue := ir.Epilogue{Product: product.Primitive, Operands: len(product.Operands), Work: ir.Loop{Body: body}}
	return &ir.Value{Primitive: epilogue, Operands: slices.Concat(product.Operands, others), Type: work.Type, Origin: product.Origin}
}
