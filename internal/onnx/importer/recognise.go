package importer

import (
	"math"
	"slices"

	"github.com/eddy/eddy/nodes"
)

// recognising converts an operator, and then tests whether it ends a pattern that exporters write for one of eddy's
// operators. If so, that operator takes its place. The pattern's inner values stay within reach, and run only if they are fetched.
func recognising(plain operator) operator {
	return func(c *call) []*value {
		results := plain(c)
		y := results[0]
		if y.producer != c || !dtypeOf(y.node).IsFloat() {
			return results
		}
		for _, recognise := range []func(*call, *value) node{asGELU, asLayerNorm, asRMSNorm, asGroupNorm, asAttention, asLinear} {
			if whole := recognise(c, y); whole != nil && exprOf(whole).Type.Equal(exprOf(y.node).Type) {
				y.node = whole
				break
			}
		}
		return results
	}
}

// asGELU recognises x/2 × (1 + erf(x/√2)), and the approximation by tanh, with the factors in any order.
func asGELU(c *call, y *value) node {
	var x *value
	cube := either(made("Pow", bind(&x), c.near(3)), made("Mul", made("Mul", bind(&x), same(&x)), same(&x)))
	exact := made("Erf", either(made("Div", bind(&x), c.near(math.Sqrt2)), made("Mul", c.near(1/math.Sqrt2), bind(&x))))
	approximate := made("Tanh", made("Mul", c.near(math.Sqrt(2/math.Pi)), made("Add", made("Mul", c.near(0.044715), cube), same(&x))))
	isGELUOf := func(curve pattern) bool {
		gate, half := made("Add", curve, c.near(1)), c.near(0.5)
		return either(
			made("Mul", made("Mul", gate, same(&x)), half), made("Mul", made("Mul", gate, half), same(&x)), made("Mul", gate, made("Mul", same(&x), half)),
		)(y)
	}
	switch {
	case isGELUOf(exact):
		return must(nodes.GELU(c.nodeOf(x)))
	case isGELUOf(approximate):
		return must(nodes.GELUTanh(c.nodeOf(x)))
	}
	return nil
}

// normMatch is the parts of a norm over the last axes, as they are matched.
type normMatch struct {
	*call
	x, weight, bias *value
	axes            int
	epsilon         float64
}

// mean matches a mean over the last axes that keeps them. All the means of one norm must have the same axes.
func (m *normMatch) mean(of pattern) pattern {
	return both(made("ReduceMean", of), func(v *value) bool {
		x, o := v.producer.reduced()
		if m.axes == 0 {
			m.axes = len(o.Axes)
		}
		return o.Keep && len(o.Axes) == m.axes && !slices.ContainsFunc(o.Axes, func(axis int) bool { return axisOf(x, axis) < rank(x)-m.axes })
	})
}

// deviation matches the root of a mean square plus epsilon.
func (m *normMatch) deviation(x **value) pattern {
	square := either(made("Pow", bind(x), m.near(2)), made("Mul", bind(x), same(x)))
	return made("Sqrt", made("Add", m.mean(square), m.anyNumber(&m.epsilon)))
}

// divided matches a value over its deviation.
func (m *normMatch) divided(x **value) pattern {
	inverse := either(made("Reciprocal", m.deviation(x)), made("Div", m.near(1), m.deviation(x)))
	quotient := func(v *value) bool {
		var dividend *value
		return made("Div", bind(&dividend), m.deviation(x))(v) && dividend == *x
	}
	return either(quotient, made("Mul", inverse, same(x)))
}

// build gives the norm if y is the plain one, or that with a stored weight, or with a stored weight and bias.
func (m *normMatch) build(norm lastAxesNorm, plain pattern, y *value) node {
	stored := func(to **value) pattern { return both(func(v *value) bool { return v.stored != nil }, bind(to)) }
	weighted := made("Mul", plain, stored(&m.weight))
	var o nodes.NormOptions
	switch {
	case plain(y):
	case weighted(y):
		o.Weight = m.nodeOf(m.weight)
	case made("Add", weighted, stored(&m.bias))(y):
		o.Weight, o.Bias = m.nodeOf(m.weight), m.nodeOf(m.bias)
	default:
		return nil
	}
	if m.epsilon <= 0 {
		return nil
	}
	o.Epsilon = m.epsilon
	return normalised(norm, m.nodeOf(m.x), m.axes, o)
}

func asLayerNorm(c *call, y *value) node {
	m := &normMatch{call: c}
	var centred *value
	isCentred := func(*value) bool { return made("Sub", bind(&m.x), m.mean(same(&m.x)))(centred) }
	return m.build(nodes.LayerNorm, both(m.divided(&centred), isCentred), y)
}

func asRMSNorm(c *call, y *value) node {
	m := &normMatch{call: c}
	return m.build(nodes.RMSNorm, m.divided(&m.x), y)
}

// asGroupNorm recognises PyTorch's form: an instance norm of x with each group as one channel, reshaped to x's shape again.
func asGroupNorm(c *call, y *value) node {
	var x, norm *value
	filled := func(want float64) pattern {
		return func(v *value) bool {
			elements, ok := c.setting(v)
			return ok && v.role == asConstant && !slices.ContainsFunc(elements, func(e float64) bool { return e != want })
		}
	}
	var groups []int
	byGroups := func(v *value) bool {
		elements, _ := c.setting(v)
		groups = toInts(elements)
		return len(groups) == 3 && groups[0] == 0 && groups[1] > 0 && groups[2] == -1
	}
	plain := both(made("InstanceNormalization", made("Reshape", bind(&x), byGroups), filled(1), filled(0)), bind(&norm))
	if !made("Reshape", plain, made("Shape", same(&x)))(y) || rank(y.node) < 2 || shapeOf(y.node)[1]%groups[1] != 0 {
		return nil
	}
	return must(nodes.GroupNorm(c.nodeOf(x), groups[1], nodes.NormOptions{Epsilon: norm.producer.epsilon()}))
}

// asLinear recognises a product with a transposed matrix, which is how an exporter that folds no constants writes a linear layer.
func asLinear(c *call, y *value) node {
	var x, turned, weight *value
	if !made("MatMul", bind(&x), both(bind(&turned), made("Transpose", bind(&weight))))(y) || c.rankOf(weight) != 2 || c.rankOf(x) < 2 {
		return nil
	}
	if order := turned.producer.ints("perm"); order != nil && !slices.Equal(order, []int{1, 0}) {
		return nil
	}
	return must(nodes.Linear(c.nodeOf(x), c.nodeOf(weight), nil))
}

// asAttention recognises Softmax(queries × keys + mask) × values. Factors may scale the queries, the keys or their
// product, and PyTorch follows the softmax by a test for NaN, which gives zeros to a query that sees no key.
func asAttention(c *call, y *value) node {
	var weights, scores, mask, values, queries, keys *value
	softmax := both(made("Softmax", bind(&scores)), bind(&weights))
	if !made("MatMul", either(softmax, made("Where", made("IsNaN", softmax), c.near(0), same(&weights))), bind(&values))(y) {
		return nil
	}
	var factors []node
	product := func(v *value) bool {
		v, factors = c.unscaled(v)
		return made("MatMul", bind(&queries), bind(&keys))(v)
	}
	if weights.producer.softmaxAxis() != c.rankOf(scores)-1 || !product(scores) && !made("Add", product, bind(&mask))(scores) {
		return nil
	}
	queries, ofQueries := c.unscaled(queries)
	keys, ofKeys := c.unscaled(keys)
	q, o := c.nodeOf(queries), nodes.AttentionOptions{Scale: 1}
	for _, factor := range slices.Concat(factors, ofQueries, ofKeys) {
		if number, ok := c.number(&value{node: factor}); ok && o.Scale*number != 0 {
			o.Scale *= number
		} else {
			q = mul(q, factor)
		}
	}
	if mask != nil {
		o.Mask = c.nodeOf(mask)
	}
	if c.rankOf(keys) < 2 {
		return nil
	}
	// The operator is stricter about shapes than the pattern, which stays as it is if they do not fit.
	whole, _ := nodes.Attention(q, swapped(c.nodeOf(keys)), c.nodeOf(values), o)
	return whole
}

// unscaled takes a value apart into a tensor, and the single numbers by which that is multiplied.
func (c *call) unscaled(v *value) (_ *value, factors []node) {
	for {
		var inner, factor *value
		single := both(func(v *value) bool { return c.typeOfValue(v).Shape.Size() == 1 && c.rankOf(v) <= 1 }, bind(&factor))
		switch {
		case made("Mul", bind(&inner), single)(v):
			factors = append(factors, c.nodeOf(factor))
		case made("Div", bind(&inner), single)(v):
			factors = append(factors, div(scalar(v.node, 1), c.nodeOf(factor)))
		default:
			return v, factors
		}
		v = inner
	}
}
