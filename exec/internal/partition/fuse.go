package partition

import (
	"errors"
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// Fused is a partition as one kernel.
type Fused struct {
	Kernel            device.Kernel
	Operands, Results []*ir.Value
	Bytes             int // that it may hold: its constants, and room for its values
}

// Constants gives the data of an input that may be compiled in, and nil for any other.
type Constants func(slot int) ([]byte, error)

// fusion compiles parts of one program for the devices that take them whole.
type fusion struct {
	*Devices
	constants Constants
	uses      map[*ir.Value]int // see dataUses
}

// fuse compiles values of one device, each after its operands, into one kernel.
func (f fusion) fuse(values []*ir.Value) (*Fused, error) {
	fused, program := new(Fused), new(ir.Program)
	inside, insideUses := map[*ir.Value]*ir.Value{}, map[*ir.Value]int{}
	for _, v := range values {
		operands := make([]*ir.Value, len(v.Operands))
		for i, operand := range v.Operands {
			storage := operand.Storage()
			if inside[storage] == nil {
				primitive, err := f.constant(storage)
				if err != nil {
					return nil, err
				}
				if primitive == nil {
					primitive = ir.Input{Slot: len(fused.Operands)}
					fused.Operands = append(fused.Operands, storage)
				}
				inside[storage] = program.Append(storage.Origin, primitive, storage.Type)
			}
			operands[i] = inside[storage]
			if !operand.Type.Equal(storage.Type) {
				operands[i] = program.Append(operand.Origin, ir.Reshape{}, operand.Type, inside[storage])
			}
			insideUses[storage]++
		}
		inside[v] = program.Keep(v, operands)
	}
	for _, v := range values {
		if f.uses[v] > insideUses[v] || insideUses[v] == 0 {
			fused.Results = append(fused.Results, v)
			program.Outputs = append(program.Outputs, inside[v])
		}
	}
	for _, v := range program.Values {
		if _, isInput := v.Primitive.(ir.Input); !isInput {
			fused.Bytes += v.Type.Bytes()
		}
	}
	var err error
	if fused.Kernel, err = f.compile(values, program); err != nil {
		return nil, err
	}
	return fused, nil
}

// compile gives a program to the device of the values that it computes.
func (f fusion) compile(values []*ir.Value, program *ir.Program) (device.Kernel, error) {
	kernel, err := f.Of(values[0]).(device.Fuser).Fuse(program, f.Precision)
	if err != nil && !errors.Is(err, device.ErrDeclined) {
		return nil, fmt.Errorf("%v: %w", Span(values), err)
	}
	return kernel, err
}

// constant returns the literal that may be compiled in for a value from outside a partition, or else nil.
func (f fusion) constant(v *ir.Value) (ir.Primitive, error) {
	switch p := v.Primitive.(type) {
	case ir.Literal:
		return p, nil
	case ir.Input:
		if data, err := f.constants(p.Slot); data != nil || err != nil {
			return ir.Literal{Data: data}, err
		}
	}
	return nil, nil
}

// dataUses counts how often each value's memory is read by a kernel, or returned.
func dataUses(p *ir.Program) map[*ir.Value]int {
	uses := map[*ir.Value]int{}
	for _, v := range p.Values {
		if v.IsComputed() {
			for _, operand := range v.Operands {
				uses[operand.Storage()]++
			}
		}
	}
	for _, v := range p.Outputs {
		uses[v.Storage()]++
	}
	return uses
}

// Span names consecutive values for messages.
type Span []*ir.Value

func (s Span) String() string {
	if len(s) == 1 {
		return fmt.Sprint(s[0].Origin.Node)
	}
	return fmt.Sprintf("one of the %d ops from %v to %v", len(s), s[0].Origin.Node, s[len(s)-1].Origin.Node)
}
