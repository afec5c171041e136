package exec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// Placement is how a run is divided between devices.
type Placement struct {
	Partitions []Partition // each after those that it needs
	Copies     []Copy
	Declined   []Declined
	Arenas     map[string]int     // the bytes that the run needs besides its inputs and results, by device
	Flops      map[string]float64 // the arithmetic, by device. A multiply-add counts as two

	plan *variant
}

// Partition is work that one device does. No two of one device could be joined without a cycle, unless its compiler has refused the two as one.
type Partition struct {
	Device string
	Ops    []string // the kernels, in order
}

// Copy is a value that moves between two memories in each run. The host's is "cpu".
type Copy struct {
	Node, From, To string
	Bytes          int
}

// Declined is an op that runs on the CPU, because its device would not have it.
type Declined struct{ Node, Op, Device, Reason string }

func newPlacement(v *variant) *Placement {
	p := &Placement{Arenas: v.Arenas(), Flops: map[string]float64{}, plan: v}
	for _, part := range v.Partitions {
		var ops []string
		for _, value := range part.Values {
			if value.IsComputed() {
				ops = append(ops, value.Primitive.Name())
				p.Flops[part.Device] += value.Flops()
			}
		}
		p.Partitions = append(p.Partitions, Partition{part.Device, ops})
	}
	for _, c := range v.Copies {
		p.Copies = append(p.Copies, Copy{nodeOf(c.Value), memoryName(c.From), memoryName(c.To), c.Value.Type.Bytes()})
	}
	for _, d := range v.declined {
		reason := strings.TrimPrefix(d.Reason.Error(), device.ErrDeclined.Error()+": ")
		p.Declined = append(p.Declined, Declined{nodeOf(d.Value), d.Value.Primitive.Name(), d.Device, reason})
	}
	return p
}

func nodeOf(v *ir.Value) string { return fmt.Sprint(v.Origin.Node) }

func memoryName(memory device.Remote) string {
	if memory == nil {
		return partition.Host
	}
	return memory.Name()
}

// String prints a line for each partition, copy, declined op and arena.
func (p *Placement) String() string {
	var text []byte
	for i, part := range p.Partitions {
		text = fmt.Appendf(text, "partition %d on %s: %s\n", i, part.Device, strings.Join(part.Ops, " "))
	}
	for _, c := range p.Copies {
		text = fmt.Appendf(text, "copy of %d bytes from %s to %s: %s\n", c.Bytes, c.From, c.To, c.Node)
	}
	for _, d := range p.Declined {
		text = fmt.Appendf(text, "%s declined %s, so the CPU runs it: %s\n", d.Device, d.Node, d.Reason)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Arenas)) {
		text = fmt.Appendf(text, "arena: %d bytes on %s\n", p.Arenas[name], name)
	}
	return string(text)
}
