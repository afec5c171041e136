package partition

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// SplitAndFuse is [Devices.Split], with a kernel for each partition of a [device.Fuser]. If a Fuser refuses
// a partition, the values that it refuses move to the host, and the program is split again around them.
func (d *Devices) SplitAndFuse(p *ir.Program, constants Constants) ([]*Partition, Needs, error) {
	f := fusion{d, constants, dataUses(p)}
	parts, needs := d.Split(p)
	declined := len(d.Declined)
	for _, part := range parts {
		if err := f.fuseOrFindRefused(part); err != nil {
			return nil, nil, err
		}
	}
	if len(d.Declined) > declined {
		parts, needs = d.Split(p)
	}
	var done []*Partition
	for _, part := range parts {
		pieces, err := f.fuseInPieces(part)
		if err != nil {
			return nil, nil, err
		}
		done = append(done, pieces...)
	}
	return done, needs, nil
}

// fuseOrFindRefused gives a Fuser's partition its kernel, or else declines the values that are refused even alone.
// Compiling is slow, so values with one signature are taken to share a fate, and only the first of them is tried.
func (f fusion) fuseOrFindRefused(part *Partition) (err error) {
	if !f.Fuses(part.Values[0]) {
		return nil
	}
	if part.Fused, err = f.fuse(part.Values); !errors.Is(err, device.ErrDeclined) {
		return err
	}
	alike := map[string][]*ir.Value{}
	for _, v := range part.Values {
		signature, err := f.signature(v)
		if err != nil {
			return err
		}
		alike[signature] = append(alike[signature], v)
	}
	var groups [][]*ir.Value
	for _, signature := range slices.Sorted(maps.Keys(alike)) { // That puts each kind of primitive together, which shortens the search.
		groups = append(groups, alike[signature])
	}
	return f.declineRefused(groups)
}

// signature is what a compiler sees of a value: its primitive, its types, and which of its operands are constants.
func (f fusion) signature(v *ir.Value) (string, error) {
	signature := fmt.Sprintf("%s %v %+v %v", v.Primitive.Name(), v.Primitive, v.Origin.Op, v.Type)
	for _, operand := range v.Operands {
		constant, err := f.constant(operand.Storage())
		if err != nil {
			return "", err
		}
		signature += fmt.Sprint(" ", operand.Type, constant != nil)
	}
	return signature, nil
}

// declineRefused finds by bisection the groups whose first value is refused, and moves them to the host.
func (f fusion) declineRefused(groups [][]*ir.Value) error {
	firsts := make([]*ir.Value, len(groups))
	for i, group := range groups {
		firsts[i] = group[0]
	}
	program, err := f.sideBySide(firsts)
	if err != nil {
		return err
	}
	_, err = f.compile(firsts, program)
	if !errors.Is(err, device.ErrDeclined) {
		return err
	}
	if half := len(groups) / 2; half > 0 {
		return errors.Join(f.declineRefused(groups[:half]), f.declineRefused(groups[half:]))
	}
	for _, v := range groups[0] {
		f.decline(v, err)
	}
	return nil
}

// sideBySide makes a program that computes each value from inputs and constants of its own.
func (f fusion) sideBySide(values []*ir.Value) (*ir.Program, error) {
	program, inputs := new(ir.Program), 0
	for _, v := range values {
		operands := make([]*ir.Value, len(v.Operands))
		for i, operand := range v.Operands {
			primitive, err := f.constant(operand.Storage())
			if err != nil {
				return nil, err
			}
			if primitive == nil {
				primitive = ir.Input{Slot: inputs}
				inputs++
			}
			operands[i] = program.Append(operand.Origin, primitive, operand.Type)
		}
		program.Outputs = append(program.Outputs, program.Keep(v, operands))
	}
	return program, nil
}

// fuseInPieces halves a Fuser's partition until each piece compiles. That serves a compiler
// that refuses a partition for its size, or for a combination of values that it takes one by one.
func (f fusion) fuseInPieces(part *Partition) (pieces []*Partition, err error) {
	if part.Fused != nil || !f.Fuses(part.Values[0]) {
		return []*Partition{part}, nil
	}
	if part.Fused, err = f.fuse(part.Values); !errors.Is(err, device.ErrDeclined) {
		return []*Partition{part}, err
	}
	if len(part.Values) == 1 {
		f.decline(part.Values[0], err)
		return []*Partition{{Device: Host, Values: part.Values}}, nil
	}
	for half := range slices.Chunk(part.Values, (len(part.Values)+1)/2) {
		more, err := f.fuseInPieces(&Partition{Device: part.Device, Values: half})
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, more...)
	}
	return pieces, nil
}
