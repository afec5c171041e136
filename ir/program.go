// Package ir is the form in which devices see a computation: a list of
// primitives over tensors whose shapes are all known. It knows neither
// Gorgonia nor any device.
package ir

import (
	"fmt"
	"strings"
)

// Program lists values in the order in which they are computed.
type Program struct {
	Values  []*Value
	Outputs []*Value
}

// Append adds a value to the end of the program.
func (p *Program) Append(origin Origin, primitive Primitive, t Type, operands ...*Value) *Value {
	v := &Value{Primitive: primitive, Operands: operands, Type: t, Origin: origin}
	p.Values = append(p.Values, v)
	return v
}

// Keep appends v as it is, but on other operands.
func (p *Program) Keep(v *Value, operands []*Value) *Value {
	kept := p.Append(v.Origin, v.Primitive, v.Type, operands...)
	kept.Window = v.Window
	return kept
}

// Uses counts how often each value is an operand or an output.
func (p *Program) Uses() map[*Value]int {
	uses := make(map[*Value]int, len(p.Values))
	for _, v := range p.Values {
		for _, operand := range v.Operands {
			uses[operand]++
		}
	}
	for _, v := range p.Outputs {
		uses[v]++
	}
	return uses
}

// String prints the program, one value a line.
func (p *Program) String() string {
	number := make(map[*Value]int, len(p.Values))
	list := func(values []*Value) string {
		names := make([]string, len(values))
		for i, v := range values {
			names[i] = fmt.Sprintf("%%%d", number[v])
		}
		return strings.Join(names, ", ")
	}
	var text strings.Builder
	for i, v := range p.Values {
		number[v] = i
		fmt.Fprintf(&text, "%%%d = %s(%s) %v", i, v.Primitive.Name(), list(v.Operands), v.Type)
		text.WriteString(attributes(v.Primitive))
		if v.Window != nil {
			fmt.Fprint(&text, " ", *v.Window)
		}
		fmt.Fprintf(&text, "  # %q\n", fmt.Sprint(v.Origin.Node))
	}
	fmt.Fprintf(&text, "return %s\n", list(p.Outputs))
	return text.String()
}

// attributes prints what a primitive's name leaves out.
func attributes(p Primitive) string {
	switch p.(type) {
	case Unary, Binary, Reduce, Host:
		return ""
	}
	if text := fmt.Sprintf(" %+v", p); text != " {}" {
		return text
	}
	return ""
}
