// Package ir is the form in which devices see a computation: a list of
// primitives over tensors whose shapes are all known. It knows neither
// Gorgonia nor any device.
package ir

import (
	"fmt"
	"slices"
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

// Rewrite builds a new program from p. For each value in turn, rule gets its
// operands as they stand in next, and returns what stands for the value there.
func (p *Program) Rewrite(rule func(next *Program, v *Value, operands []*Value) *Value) *Program {
	next := &Program{Values: make([]*Value, 0, len(p.Values))}
	rewritten := make(map[*Value]*Value, len(p.Values))
	for _, v := range p.Values {
		rewritten[v] = rule(next, v, lookUp(rewritten, v.Operands))
	}
	next.Outputs = lookUp(rewritten, p.Outputs)
	return next
}

// lookUp returns what stands for each of the values.
func lookUp(replacements map[*Value]*Value, values []*Value) []*Value {
	found := make([]*Value, len(values))
	for i, v := range values {
		found[i] = replacements[v]
	}
	return found
}

// Pruned returns the program without the values that no output needs, and no value for which isRoot holds. It reuses p's memory.
func (p *Program) Pruned(isRoot func(*Value) bool) *Program {
	live := make(map[*Value]bool, len(p.Values))
	for _, v := range p.Outputs {
		live[v] = true
	}
	for _, v := range slices.Backward(p.Values) {
		if live[v] || isRoot != nil && isRoot(v) {
			live[v] = true
			for _, operand := range v.Operands {
				live[operand] = true
			}
		}
	}
	return &Program{Values: slices.DeleteFunc(p.Values, func(v *Value) bool { return !live[v] }), Outputs: p.Outputs}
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
