// Package plan turns a program into steps on the streams of its devices, lays its values out in arenas, and runs it.
package plan

import (
	"sync/atomic"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// Plan is a compiled program. It never changes, so many goroutines may run it.
type Plan struct {
	Program    *ir.Program
	Partitions []*partition.Partition
	Copies     []Copy
	Inputs     []Input         // those that it uses
	Outputs    []device.Remote // the memory of each, or nil for the host's
	Exclusive  bool            // it changes its inputs, or state on the host

	id       uint64
	lanes    []*lane
	literals []device.Buffer // of the lanes in the host's memory
}

// Input says where a run wants an input.
type Input struct {
	Slot    int
	Memory  device.Remote // nil for the host's
	Changed bool
}

// Copy is a value on its way from one memory to another. Nil is the host's.
type Copy struct {
	Value    *ir.Value
	From, To device.Remote
}

// Bindings says what the caller can do with a program's inputs and outputs.
type Bindings struct {
	Held       map[int]device.Remote // the inputs that are in a device's memory already
	Persistent func(slot int) bool   // whether an input can stay on a device between runs
	Constants  partition.Constants
	Leave      bool // outputs stay where they are computed
}

var plans atomic.Uint64

// Compile plans a program that has been through all the passes.
func Compile(p *ir.Program, devices *partition.Devices, bindings Bindings) (*Plan, error) {
	plan := &Plan{Program: p, id: plans.Add(1)}
	b := &builder{Plan: plan, devices: devices, Bindings: bindings}
	if err := b.build(); err != nil {
		return nil, err
	}
	synchronise(b.steps, plan.lanes)
	plan.layOut(b.steps, b.given)
	return plan, nil
}

// Arenas is the bytes that a run needs besides its inputs and outputs, by device.
func (p *Plan) Arenas() map[string]int {
	bytes := map[string]int{}
	for _, l := range p.lanes {
		if l.memory() != nil {
			bytes[l.device.Name()] += l.arena
		} else {
			bytes[partition.Host] += l.arena
		}
	}
	return bytes
}

// Footprint estimates the bytes that the plan itself holds.
func (p *Plan) Footprint() int {
	const perValue, perTap = 1024, 24
	bytes := perValue * len(p.Program.Values)
	for _, v := range p.Program.Values {
		switch primitive := v.Primitive.(type) {
		case ir.Loop:
			bytes += perValue * len(primitive.Body.Values)
		case ir.Literal:
			bytes += len(primitive.Data)
		case ir.Resample:
			bytes += perTap * (len(primitive.Axes[0].Index) + len(primitive.Axes[1].Index))
		case ir.Conv, ir.Epilogue:
			bytes += 16 * perValue
		}
	}
	for _, l := range p.lanes {
		bytes += len(l.constants) + l.fused
	}
	return bytes
}
