package plan

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/exec/internal/passes"
	"github.com/eddy/eddy/ir"
)

// builder lists a plan's steps, each after all that it needs. Every lane keeps to that order, so no run can deadlock.
type builder struct {
	*Plan
	Bindings
	devices *partition.Devices

	steps   []*step
	kernels map[*ir.Value]device.Kernel
	further map[*ir.Value][]*ir.Value   // the results of a kernel after its first
	home    map[*ir.Value]device.Remote // the memory in which a value is computed or given
	writer  map[location]*step
	given   map[location]place // the caller's buffers
}

func (b *builder) build() (err error) {
	size := len(b.Program.Values)
	b.kernels = make(map[*ir.Value]device.Kernel, size)
	b.further = passes.FurtherResults(b.Program)
	b.home = make(map[*ir.Value]device.Remote, size)
	b.writer = make(map[location]*step, size)
	b.given = map[location]place{}
	for _, v := range b.Program.Values {
		if v.IsComputed() {
			if b.kernels[v], err = b.devices.Compile(v, b.further[v]...); err != nil {
				return fmt.Errorf("%v: %w", v.Origin.Node, err)
			}
			host, _ := v.Primitive.(ir.Host)
			b.Exclusive = b.Exclusive || host.Stateful || v.Changed() != nil
		}
	}
	needs, err := b.partition()
	if err != nil {
		return err
	}
	for _, v := range b.Program.Values {
		if producer := v.Producer(); producer != nil {
			b.home[v] = partition.Memory(b.devices.Of(producer))
		}
	}
	if err := b.settleInputs(); err != nil {
		return err
	}
	lastOf := make(map[*ir.Value]*step, size) // the last step of a value's partition
	for _, part := range b.Partitions {
		if part.Fused != nil {
			b.addFused(part)
		} else {
			b.addPartition(part, needs)
		}
		for _, v := range part.Values {
			lastOf[v] = b.steps[len(b.steps)-1]
		}
	}
	for i, v := range b.Program.Outputs {
		b.addOutput(i, v.Storage(), lastOf[v.Producer()])
	}
	return nil
}

// partition divides the program, and compiles the host's kernels for what a device's own compiler has refused.
func (b *builder) partition() (needs partition.Needs, err error) {
	earlier := len(b.devices.Declined)
	if b.Partitions, needs, err = b.devices.SplitAndFuse(b.Program, b.Constants); err != nil {
		return nil, err
	}
	for _, refused := range b.devices.Declined[earlier:] {
		if b.kernels[refused.Value], err = b.devices.Compile(refused.Value); err != nil {
			return nil, fmt.Errorf("%v: %w", refused.Value.Origin.Node, err)
		}
	}
	return needs, nil
}

// settleInputs chooses each input's home: where it is changed, or else where it is placed or first read.
func (b *builder) settleInputs() error {
	position := map[*ir.Value]int{}
	for _, v := range b.Program.Values {
		if !v.IsComputed() {
			continue
		}
		for i, operand := range v.Operands {
			storage, changed := operand.Storage(), i < len(v.Changed())
			input, isInput := storage.Primitive.(ir.Input)
			if changed && !isInput {
				return fmt.Errorf("%v: only a parameter or an input can be changed, not %v", v.Origin.Node, operand.Origin.Node)
			} else if !isInput {
				continue
			}
			_, known := position[storage]
			if !known {
				position[storage] = len(b.Inputs)
				b.Inputs = append(b.Inputs, Input{Slot: input.Slot})
			}
			chosen := &b.Inputs[position[storage]]
			switch here := b.home[v]; {
			case changed && chosen.Changed && chosen.Memory != here:
				return fmt.Errorf("%v is updated on two devices in one run", storage.Origin.Node)
			case changed:
				chosen.Memory, chosen.Changed = here, true
			case chosen.Changed:
			case !b.Persistent(input.Slot):
				chosen.Memory = b.Held[input.Slot]
			case !known || storage.Origin.Device == v.Origin.Device:
				chosen.Memory = here
			}
			b.home[storage] = chosen.Memory
		}
	}
	for v, i := range position {
		b.given[location{v, b.home[v]}] = place{region: inInput, index: b.Inputs[i].Slot, size: v.Type.Bytes()}
	}
	return nil
}

func (b *builder) addPartition(part *partition.Partition, needs partition.Needs) {
	// Inputs are all awaited at the start, which keeps the partition in one piece for a replay.
	on, uploads := b.devices.Named[part.Device], len(b.steps)
	for _, v := range part.Values {
		for _, operand := range v.Operands {
			if operand.Producer() == nil && partition.Memory(on) != nil {
				b.fetch(operand.Storage(), partition.Memory(on))
			}
		}
	}
	early := slices.Clone(b.steps[uploads:])
	for _, v := range part.Values {
		if !v.IsComputed() {
			b.addAssembly(v)
			continue
		}
		s := &step{value: v, kernel: b.kernels[v], fallible: b.devices.CanFail(v), updates: v.Changed() != nil, needs: early}
		early = nil
		if s.updates {
			for _, need := range needs[v] {
				s.needs = append(s.needs, b.writer[location{need, b.home[need]}])
			}
		}
		b.addKernel(s, on, v.Operands, append([]*ir.Value{v}, b.further[v]...)...)
	}
}

// addAssembly adds no step: the value is complete when the last of its parts has been written, and they all are on one lane.
func (b *builder) addAssembly(v *ir.Value) {
	at := location{v, b.home[v]}
	for _, part := range v.Operands {
		writer := b.writer[location{part.Storage(), at.memory}]
		if b.writer[at] == nil || writer.serial > b.writer[at].serial {
			b.writer[at] = writer
		}
	}
}

func (b *builder) addFused(part *partition.Partition) {
	fused := part.Fused
	standIn := &ir.Value{Primitive: computing, Operands: fused.Operands, Type: fused.Results[0].Type, Origin: ir.Origin{Node: partition.Span(part.Values)}}
	s := &step{value: standIn, kernel: fused.Kernel, fallible: true}
	b.addKernel(s, b.devices.Named[part.Device], fused.Operands, fused.Results...)
	s.lane.fused += fused.Bytes
	for _, v := range part.Values {
		b.writer[location{v, b.home[v]}] = s
	}
}

func (b *builder) addKernel(s *step, on device.Device, operands []*ir.Value, results ...*ir.Value) {
	memory := partition.Memory(on)
	for _, operand := range operands {
		s.reads = append(s.reads, b.fetch(operand.Storage(), memory))
	}
	for _, v := range results {
		s.writes = append(s.writes, location{v, memory})
	}
	b.add(s, laneKey{on, computing})
}

// addOutput delivers a result. If only the caller wants it on the host, the download waits for the
// last step of its partition, so that the partition can still be replayed in one piece.
func (b *builder) addOutput(i int, v *ir.Value, last *step) {
	at := location{value: v}
	if b.Leave {
		at.memory = b.home[v]
	}
	if b.writer[at] == nil {
		b.addCopy(location{v, b.home[v]}, at, last)
	}
	b.Outputs = append(b.Outputs, at.memory)
	b.given[at] = place{region: inOutput, index: i, size: v.Type.Bytes()}
}

// fetch copies a value to a memory, unless it is there. From one device to another it goes through the host's.
func (b *builder) fetch(v *ir.Value, memory device.Remote) location {
	at := location{v, memory}
	switch _, isLiteral := v.Primitive.(ir.Literal); {
	case isLiteral || memory == b.home[v] || b.writer[at] != nil:
	case memory == nil:
		b.addCopy(location{v, b.home[v]}, at)
	default:
		b.addCopy(b.fetch(v, nil), at)
	}
	return at
}

func (b *builder) addCopy(from, to location, needs ...*step) {
	key := laneKey{to.memory, uploading}
	if to.memory == nil {
		key = laneKey{from.memory, downloading}
	}
	standIn := &ir.Value{Primitive: key.job, Type: to.value.Type, Origin: to.value.Origin}
	b.add(&step{value: standIn, reads: []location{from}, writes: []location{to}, needs: needs}, key)
	b.Copies = append(b.Copies, Copy{to.value, from.memory, to.memory})
}

func (b *builder) add(s *step, key laneKey) {
	i := slices.IndexFunc(b.lanes, func(l *lane) bool { return l.laneKey == key })
	if i < 0 {
		i = len(b.lanes)
		b.lanes = append(b.lanes, &lane{laneKey: key, index: len(b.lanes)})
	}
	s.lane, s.serial, s.index = b.lanes[i], len(b.steps), len(b.lanes[i].steps)
	s.lane.steps = append(s.lane.steps, s)
	b.steps = append(b.steps, s)
	for _, at := range s.reads {
		if writer := b.writer[at]; writer != nil {
			s.needs = append(s.needs, writer)
		}
	}
	for _, at := range s.writes {
		b.writer[at] = s
	}
}
