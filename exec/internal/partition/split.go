package partition

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Partition is values of one device, in the order in which it computes them.
type Partition struct {
	Device string
	Values []*ir.Value
	Fused  *Fused // its one kernel, if its device compiles whole partitions

	stage int
	after map[*Partition]bool // those that it needs directly
}

// Needs gives, for each computed value, those that must be computed before it.
type Needs map[*ir.Value][]*ir.Value

// Split returns partitions in an order in which they can run. No two of one device could be joined without a cycle.
func (d *Devices) Split(p *ir.Program) ([]*Partition, Needs) {
	computed := slices.DeleteFunc(slices.Clone(p.Values), func(v *ir.Value) bool { return v.Producer() != v })
	needs := d.needs(computed)
	return ordered(join(stages(computed, needs))), needs
}

// needs lists a value's operands. An update also needs all that uses its targets before it, and all that can fail.
func (d *Devices) needs(computed []*ir.Value) Needs {
	needs := make(Needs, len(computed))
	users := map[*ir.Value][]*ir.Value{} // of each input
	lastUpdate := map[string]*ir.Value{} // on each device
	var fallible []*ir.Value
	for _, v := range computed {
		for _, target := range v.Changed() {
			needs[v] = append(needs[v], users[target.Storage()]...)
		}
		if v.Changed() != nil {
			if previous := lastUpdate[v.Origin.Device]; previous != nil {
				needs[v] = append(needs[v], previous)
			} else {
				needs[v] = append(needs[v], fallible...)
			}
			lastUpdate[v.Origin.Device] = v
		}
		for _, operand := range v.Operands {
			if producer := operand.Producer(); producer != nil {
				needs[v] = append(needs[v], producer)
			} else {
				users[operand.Storage()] = append(users[operand.Storage()], v)
			}
		}
		if d.CanFail(v) {
			fallible = append(fallible, v)
		}
	}
	return needs
}

// stages groups each device's values by their stage: the most changes of device on any path that leads to them.
func stages(computed []*ir.Value, needs Needs) (groups []*Partition) {
	type key struct {
		device string
		stage  int
	}
	byKey, groupOf := map[key]*Partition{}, make(map[*ir.Value]*Partition, len(computed))
	for _, v := range computed {
		k := key{device: v.Origin.Device}
		for _, need := range needs[v] {
			if from := groupOf[need]; from.Device == k.device {
				k.stage = max(k.stage, from.stage)
			} else {
				k.stage = max(k.stage, from.stage+1)
			}
		}
		if byKey[k] == nil {
			byKey[k] = &Partition{Device: k.device, stage: k.stage, after: map[*Partition]bool{}}
			groups = append(groups, byKey[k])
		}
		group := byKey[k]
		group.Values = append(group.Values, v)
		groupOf[v] = group
	}
	awaited := map[*ir.Value]bool{} // Another device waits for it, directly or through later values of its group.
	for _, v := range slices.Backward(computed) {
		for _, need := range needs[v] {
			from, to := groupOf[need], groupOf[v]
			if from != to {
				to.after[from] = true
			}
			if from.Device != to.Device || from == to && awaited[v] {
				awaited[need] = true
			}
		}
	}
	for _, group := range groups { // Awaited values go first, so that the other device can start while the rest are computed.
		first := slices.DeleteFunc(slices.Clone(group.Values), func(v *ir.Value) bool { return !awaited[v] })
		group.Values = append(first, slices.DeleteFunc(group.Values, func(v *ir.Value) bool { return awaited[v] })...)
	}
	slices.SortStableFunc(groups, func(a, b *Partition) int { return cmp.Compare(a.stage, b.stage) })
	return groups
}

// join appends each group to its device's last partition, unless a path between them leads through a third partition.
func join(groups []*Partition) (joined []*Partition) {
	last := map[string]*Partition{}
	for i, group := range groups {
		into := last[group.Device]
		if into == nil || group.needsIndirectly(into) {
			joined = append(joined, group)
			last[group.Device] = group
			continue
		}
		into.Values = append(into.Values, group.Values...)
		for need := range group.after {
			into.after[need] = true
		}
		delete(into.after, into)
		for _, later := range groups[i+1:] {
			if later.after[group] {
				delete(later.after, group)
				later.after[into] = true
			}
		}
	}
	return joined
}

func (p *Partition) needsIndirectly(other *Partition) bool {
	seen := map[*Partition]bool{other: true}
	for open := []*Partition{p}; len(open) > 0; open = open[1:] {
		if open[0] != p && open[0].after[other] {
			return true
		}
		for need := range open[0].after {
			if !seen[need] {
				seen[need] = true
				open = append(open, need)
			}
		}
	}
	return false
}

// ordered puts each partition behind those that it needs, and otherwise keeps their order.
func ordered(waiting []*Partition) (done []*Partition) {
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, func(p *Partition) bool { return len(p.after) == 0 })
		next := waiting[i]
		done = append(done, next)
		waiting = slices.Delete(waiting, i, i+1)
		for _, p := range waiting {
			delete(p.after, next)
		}
	}
	return done
}
