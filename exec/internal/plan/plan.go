// Package plan compiles a program for a device, lays its values out in one arena, and runs it.
package plan

import (
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// Plan is a compiled program. It never changes, so many goroutines may run it.
type Plan struct {
	Program   *ir.Program
	Arena     int  // bytes
	Exclusive bool // it changes its inputs, or state on the host
	steps     []step
	literals  []device.Buffer
}

// step is one kernel with the places of its tensors.
type step struct {
	value    *ir.Value
	kernel   device.Kernel
	result   place
	operands []place
}

// place is a stretch of one of the buffers of a run.
type place struct {
	region       region
	index        int // of the input, output or literal
	offset, size int
}

type region uint8

const (
	inArena region = iota
	inInput
	inOutput
	inLiteral
)

// Compile plans a program that has been through all the passes.
func Compile(p *ir.Program, on device.Device) (*Plan, error) {
	plan := &Plan{Program: p}
	places := map[*ir.Value]place{}
	for i, v := range p.Outputs {
		places[v.Storage()] = place{region: inOutput, index: i, size: v.Type.Bytes()}
	}
	for _, v := range p.Values {
		switch primitive := v.Primitive.(type) {
		case ir.Input:
			places[v] = place{region: inInput, index: primitive.Slot, size: v.Type.Bytes()}
		case ir.Literal:
			places[v] = place{region: inLiteral, index: len(plan.literals), size: v.Type.Bytes()}
			plan.literals = append(plan.literals, device.HostBuffer(primitive.Data))
		case ir.Host:
			plan.Exclusive = plan.Exclusive || primitive.Stateful
		case ir.Update:
			plan.Exclusive = true
		}
	}
	plan.Arena = layOut(p, places)
	for _, v := range p.Values {
		if !v.IsComputed() {
			continue
		}
		s, types := step{value: v, result: places[v]}, make([]ir.Type, len(v.Operands))
		for i, operand := range v.Operands {
			s.operands, types[i] = append(s.operands, places[operand.Storage()]), operand.Type
		}
		var err error
		if s.kernel, err = on.Compile(device.Request{Primitive: v.Primitive, Operands: types, Result: v.Type}); err != nil {
			return nil, fmt.Errorf("%v: %w", v.Origin.Node, err)
		}
		plan.steps = append(plan.steps, s)
	}
	return plan, nil
}

// Footprint estimates the bytes that the plan itself holds.
func (p *Plan) Footprint() int {
	const perValue, perTap = 768, 24
	bytes := perValue * len(p.Program.Values)
	for _, v := range p.Program.Values {
		switch primitive := v.Primitive.(type) {
		case ir.Literal:
			bytes += len(primitive.Data)
		case ir.Resample:
			bytes += perTap * (len(primitive.Axes[0].Index) + len(primitive.Axes[1].Index))
		case ir.Conv:
			bytes += 16 * perValue
		}
	}
	return bytes
}
