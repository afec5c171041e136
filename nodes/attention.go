package nodes

import (
	"errors"
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// AttentionOptions has the attributes of PyTorch's scaled_dot_product_attention.
type AttentionOptions struct {
	// Mask broadcasts to [..., queries, keys]. Floats are added to the scores. Any other type says, by true or not 0, which keys a query sees.
	Mask    *Node
	Causal  bool    // query i sees the keys up to i only; it may be used with a mask
	Scale   float64 // of the scores; the default is 1/√width
	Dropout float64 // the rate at which training drops weights, as in [Dropout]
}

// Attention is Softmax(queries × keysᵀ × Scale) × values. Each has shape [..., length, width], and
// the leading axes broadcast. A query that sees no key gives zeros.
func Attention(queries, keys, values *Node, o AttentionOptions) (*Node, error) {
	if queries == nil || keys == nil || values == nil {
		return nil, errors.New("attention: the queries, the keys or the values are nil")
	}
	if err := inRange("attention: Scale", o.Scale, -math.MaxFloat32, math.MaxFloat32); err != nil {
		return nil, err
	}
	kept, err := o.keptWeights(queries, keys)
	if err != nil {
		return nil, err
	}
	attention := ir.Attention{Scale: o.Scale, Causal: o.Causal, Masked: o.Mask != nil, Dropped: kept != nil}
	return buildOptional(func(in []*expr) *expr {
		args, mask, kept := in[:3:3], in[3], in[4]
		if mask != nil {
			args = append(args, additive(mask, in[0]))
		}
		if kept != nil {
			args = append(args, kept)
		}
		return graph.NewExpr(op.Formula{Label: "attention", Of: attention}, args...)
	}, queries, keys, values, o.Mask, kept)
}

// keptWeights is the factor by which dropout multiplies each weight. It is nil without dropout.
func (o AttentionOptions) keptWeights(queries, keys *Node) (*Node, error) {
	if o.Dropout == 0 {
		return nil, nil
	}
	ones, err := build2(queries, keys, func(queries, keys *expr) *expr {
		return queries.Apply(op.MatMul{Transpose: [2]bool{false, true}}, keys).Full(1)
	})
	if err != nil {
		return nil, err
	}
	return Dropout(ones, o.Dropout)
}

// additive turns a mask that is no float into one of 0 and -∞, in the element type of like.
func additive(mask, like *expr) *expr {
	if mask.Type.DType.IsFloat() || !like.Type.DType.IsFloat() {
		return mask
	}
	isHidden := not(mask.Cast(ir.Bool).Cast(like.Type.DType))
	return like.Scalar(math.Inf(-1)).Gate(isHidden)
}
