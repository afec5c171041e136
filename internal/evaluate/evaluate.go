// Package evaluate computes single values on the host, one primitive at a time. It serves the sizes that
// ops read while they are lowered, and Gorgonia's machines. Plans are much faster for anything else.
package evaluate

import (
	"errors"
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

// Step says how a node of any kind of graph gets its value: from Read if that is not nil, and else from a primitive.
type Step[Node any] struct {
	Read func() (ir.Tensor, error)

	Primitive ir.Primitive
	Operands  []Node
	Type      ir.Type
	Name      any // for errors
}

// Node returns a node's value. It looks for values in known, and adds those that it computes.
func Node[N comparable](node N, known map[N]ir.Tensor, describe func(N) Step[N]) (value ir.Tensor, err error) {
	if value, ok := known[node]; ok {
		return value, nil
	}
	step := describe(node)
	if step.Read != nil {
		return step.Read()
	}
	if literal, ok := step.Primitive.(ir.Literal); ok {
		return ir.Tensor{Type: step.Type, Data: literal.Data}, nil
	}
	operands := make([]ir.Tensor, len(step.Operands))
	for i, operand := range step.Operands {
		if operands[i], err = Node(operand, known, describe); err != nil {
			return ir.Tensor{}, err
		}
	}
	if value, err = primitive(step.Primitive, step.Type, operands); err != nil {
		return ir.Tensor{}, fmt.Errorf("%v: %w", step.Name, err)
	}
	known[node] = value
	return value, nil
}

// primitive runs a primitive on the CPU, or its parts if it is a composite that the CPU declines.
func primitive(p ir.Primitive, result ir.Type, operands []ir.Tensor) (ir.Tensor, error) {
	value, err := cpu.Evaluate(p, result, operands...)
	composite, isComposite := p.(ir.Composite)
	if !isComposite || !errors.Is(err, device.ErrDeclined) {
		return value, err
	}
	results, err := Parts(composite, result, operands, 1)
	if err != nil {
		return ir.Tensor{}, err
	}
	return results[0], nil
}

// Parts computes the first few results of a composite from its expansion.
func Parts(c ir.Composite, result ir.Type, operands []ir.Tensor, count int) ([]ir.Tensor, error) {
	types := make([]ir.Type, len(operands))
	for i, t := range operands {
		types[i] = t.Type
	}
	results, known := make([]ir.Tensor, count), map[*ir.Value]ir.Tensor{}
	for i, output := range ir.Expansion(c, types, result).Outputs[:count] {
		var err error
		if results[i], err = Value(output, known, func(slot int) (ir.Tensor, error) { return operands[slot], nil }); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Value is [Node] for a value of a program, whose inputs come from read. It runs no update.
func Value(v *ir.Value, known map[*ir.Value]ir.Tensor, read func(slot int) (ir.Tensor, error)) (ir.Tensor, error) {
	return Node(v, known, func(v *ir.Value) Step[*ir.Value] {
		step := Step[*ir.Value]{Primitive: v.Primitive, Operands: v.Operands, Type: v.Type, Name: v.Origin.Node}
		switch p := v.Primitive.(type) {
		case ir.Input:
			step.Read = func() (ir.Tensor, error) { return read(p.Slot) }
		case ir.Update:
			step.Primitive = ir.Literal{Data: ir.NewTensor(v.Type).Data}
		}
		return step
	})
}
