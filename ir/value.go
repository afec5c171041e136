package ir

import "fmt"

// Value is a tensor, and the primitive that computes it.
type Value struct {
	Primitive Primitive
	Operands  []*Value
	Type      Type
	Origin    Origin
	// Window is nil unless the value lies within a larger one: that of which it is a [View], or the [Assembly] of which it is a part.
	Window *Window
}

// Origin ties a value to the graph node that it comes from.
type Origin struct {
	Node   fmt.Stringer // for messages
	Op     Named        // the node's op.Op; nil for an input
	Device string       // where the value is computed
}

// Named is an op.Op, as far as this package knows one.
type Named interface{ Name() string }

// IsView reports whether v shares the memory of its first operand.
func (v *Value) IsView() bool { return v.Primitive.Traits().Kind == Aliased }

// IsComputed reports whether a kernel writes v, which is neither bound from outside nor a view.
func (v *Value) IsComputed() bool { return v.Primitive.Traits().Kind == Computed }

// CanFail reports whether v's operands can hold values that its kernel refuses.
func (v *Value) CanFail() bool {
	traits := v.Primitive.Traits()
	return traits.CanFail || traits.CanFailOnIntegers && !v.Type.DType.IsFloat()
}

// Storage returns the value of which v is a view, or else v.
func (v *Value) Storage() *Value {
	for v.IsView() {
		v = v.Operands[0]
	}
	return v
}

// Producer returns the value whose computation yields v's elements, or nil if they are bound from outside.
func (v *Value) Producer() *Value {
	v = v.Storage()
	switch v.Primitive.Traits().Kind {
	case Bound:
		return nil
	case Extracted:
		return v.Operands[0]
	}
	return v
}

// Location is v's window, or else the dense one.
func (v *Value) Location() Window {
	if v.Window != nil {
		return *v.Window
	}
	return Dense(v.Type.Shape)
}

// Flops counts the arithmetic in v's definition. A multiply-add counts as two.
func (v *Value) Flops() float64 { return v.Primitive.Flops(TypesOf(v.Operands), v.Type) }

// TypesOf lists the values' types.
func TypesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}
