package ir

import (
	"slices"
)

// Formula is a composite whose decomposition holds at any lengths of its operands' axes. Written once, that
// serves devices that decline the composite, exported models with free axes, and gradients of any order.
type Formula interface {
	Composite
	MultiResult
	// Decompose returns the results in terms of the operands.
	Decompose(operands []Term) []Term
}

// Term is a tensor in a [Formula]'s decomposition: a value of a program, or an expression of a graph.
type Term struct{ Algebra }

// Algebra is the operations from which formulas are built. Those of two tensors broadcast them.
type Algebra interface {
	// Type is for ranks and element types. A length in it may be one of many at which the formula runs.
	Type() Type
	// Scalar is a constant with this tensor's element type.
	Scalar(value float64) Term
	// Count is the product of the axes' lengths, as a scalar.
	Count(axes ...int) Term
	Map(f Unary) Term
	Zip(f Binary, other Term) Term
	// Sum adds along the axes, and keeps them with length 1.
	Sum(axes ...int) Term
	// SumTo undoes the broadcasting of like.
	SumTo(like Term) Term
	BroadcastLike(like Term) Term
	ReshapeLike(like Term) Term
	// Grouped keeps the first axis, and cuts the rest into that many rows.
	Grouped(groups int) Term
	// MatMul multiplies the matrices on the last two axes by the other's, or by their transposes.
	MatMul(other Term, isTransposed bool) Term
	// Transposed swaps the last two axes.
	Transposed() Term
	Softmax(axis int) Term
	// Max takes the largest along an axis, and keeps that with length 1.
	Max(axis int) Term
	// Gate is this tensor where the control is positive or NaN, and exactly 0 elsewhere.
	Gate(control Term) Term
	// Positions counts from 0 along one of this tensor's axes, and has length 1 on its others.
	Positions(axis int) Term
}

// add is t + other.
func (t Term) add(other Term) Term { return t.Zip(Add, other) }

// sub is t - other.
func (t Term) sub(other Term) Term { return t.Zip(Sub, other) }

// mul is t * other.
func (t Term) mul(other Term) Term { return t.Zip(Mul, other) }

// div is t / other.
func (t Term) div(other Term) Term { return t.Zip(Div, other) }

// expandFormula implements [Composite] for a formula.
func expandFormula(f Formula, into *Program, v *Value) []*Value {
	e := &expansion{into, v.Origin, map[float64]*Value{}}
	operands := make([]Term, len(v.Operands))
	for i, operand := range v.Operands {
		operands[i] = Term{valueTerm{e, operand}}
	}
	var results []*Value
	for _, result := range f.Decompose(operands) {
		results = append(results, valueOf(result))
	}
	return results
}

// expansion is the program that a formula adds its values to.
type expansion struct {
	program *Program
	origin  Origin
	scalars map[float64]*Value
}

// valueTerm is a value as an [Algebra].
type valueTerm struct {
	*expansion
	value *Value
}

func valueOf(t Term) *Value { return t.Algebra.(valueTerm).value }

func (t valueTerm) add(p Primitive, shape Shape, operands ...*Value) Term {
	return Term{valueTerm{t.expansion, t.program.Append(t.origin, p, t.value.Type.Shaped(shape), operands...)}}
}

// to applies a primitive that changes the shape, unless the shape is the same.
func (t valueTerm) to(p Primitive, shape Shape) Term {
	if slices.Equal(shape, t.value.Type.Shape) {
		return Term{t}
	}
	return t.add(p, shape, t.value)
}

func (t valueTerm) Type() Type { return t.value.Type }

func (t valueTerm) Scalar(value float64) Term {
	if t.scalars[value] == nil {
		t.scalars[value] = valueOf(t.add(Literal{TensorOf(t.value.Type.Shaped(nil), value).Data}, nil))
	}
	return Term{valueTerm{t.expansion, t.scalars[value]}}
}

func (t valueTerm) Count(axes ...int) Term {
	return t.Scalar(float64(Permute(t.value.Type.Shape, axes).Size()))
}

func (t valueTerm) Map(f Unary) Term { return t.add(f, t.value.Type.Shape, t.value) }

func (t valueTerm) Zip(f Binary, other Term) Term {
	a, b := t.value, valueOf(other)
	shape := broadcastShape(a.Type.Shape, b.Type.Shape)
	if constant, ok := b.Constant(); ok && (f == Mul && constant == 1 || f == Add && constant == 0) {
		return t.to(Reshape{}, shape)
	}
	return t.add(f, shape, a, b)
}

func (t valueTerm) Sum(axes ...int) Term {
	shape := slices.Clone(t.value.Type.Shape)
	for _, axis := range axes {
		shape[axis] = 1
	}
	return t.to(Reduce{Add}, shape)
}

func (t valueTerm) SumTo(like Term) Term         { return t.to(Reduce{Add}, like.Type().Shape) }
func (t valueTerm) BroadcastLike(like Term) Term { return t.to(Broadcast{}, like.Type().Shape) }
func (t valueTerm) ReshapeLike(like Term) Term   { return t.to(Reshape{}, like.Type().Shape) }

func (t valueTerm) Grouped(groups int) Term {
	shape := t.value.Type.Shape
	return t.to(Reshape{}, Shape{shape[0], groups, shape[1:].Size() / groups})
}
