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

// Fuse compiles a partition of p whole. If its device declines that, it moves the partition to the host and returns nil.
func (d *Devices) Fuse(part *Partition, p *ir.Program, constants Constants) (*Fused, error) {
	fused, program, inside := new(Fused), new(ir.Program), map[*ir.Value]*ir.Value{}
	outsideUses, usedInside := dataUses(p), map[*ir.Value]bool{}
	for _, v := range part.Values {
		operands := make([]*ir.Value, len(v.Operands))
		for i, operand := range v.Operands {
			storage := operand.Storage()
			if inside[storage] == nil {
				primitive, err := fused.admit(storage, constants)
				if err != nil {
					return nil, err
				}
				inside[storage] = program.Append(storage.Origin, primitive, storage.Type)
			}
			if operands[i] = inside[storage]; !operand.Type.Equal(storage.Type) {
				operands[i] = program.Append(operand.Origin, ir.Reshape{}, operand.Type, inside[storage])
			}
			outsideUses[storage]--
			usedInside[storage] = true
		}
		inside[v] = program.Keep(v, operands)
	}
	for _, v := range part.Values {
		if outsideUses[v] > 0 || !usedInside[v] {
			fused.Results, program.Outputs = append(fused.Results, v), append(program.Outputs, inside[v])
		}
	}
	for _, v := range program.Values {
		if _, isInput := v.Primitive.(ir.Input); !isInput {
			fused.Bytes += v.Type.Bytes()
		}
	}
	var err error
	if fused.Kernel, err = d.Named[part.Device].(device.Fuser).Fuse(program, d.Precision); errors.Is(err, device.ErrDeclined) {
		for _, v := range part.Values {
			d.decline(v, err)
		}
		part.Device = Host
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%v: %w", Span(part.Values), err)
	}
	return fused, nil
}

// admit returns what stands inside the partition for a value from outside.
func (f *Fused) admit(v *ir.Value, constants Constants) (ir.Primitive, error) {
	switch p := v.Primitive.(type) {
	case ir.Literal:
		return p, nil
	case ir.Input:
		if data, err := constants(p.Slot); data != nil || err != nil {
			return ir.Literal{Data: data}, err
		}
	}
	f.Operands = append(f.Operands, v)
	return ir.Input{Slot: len(f.Operands) - 1}, nil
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
