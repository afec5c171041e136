package exec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/graph"
)

// open finds the device that an annotation names.
func (m *Machine) open(name string) (device.Device, error) {
	if i := slices.IndexFunc(m.given, func(d device.Device) bool { return d.Name() == name }); i >= 0 {
		return m.given[i], nil
	}
	return device.Open(name)
}

// placer chooses each expression's device. docs/devices.md has the rules.
type placer struct {
	*Machine
	named map[string]device.Device // by annotation, and by their own names
	// on has no entry for an expression that follows its first user, such as a parameter.
	// Nil is the CPU for want of a reason, and draws no other expression after it.
	on map[*graph.Expr]device.Device
}

// place chooses devices for a query, given where its inputs are.
func (m *Machine) place(q *query, inputs []input) (*placer, error) {
	p := &placer{m, map[string]device.Device{partition.Host: cpu.Device{}}, make(map[*graph.Expr]device.Device, len(q.sorted))}
	for _, in := range inputs {
		if in.resident != nil {
			p.on[in.leaf], p.named[in.resident.on.Name()] = in.resident.on, in.resident.on
		}
	}
	for _, e := range withForwards(q.sorted) {
		if err := p.choose(e); err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
	}
	for _, e := range q.sorted { // what is left has only parameters and constants under it
		if _, chosen := p.on[e]; !chosen && e.IsUpdate() {
			p.settle(e, p.updater(e))
		} else if !chosen {
			p.on[e], _ = p.followed(e)
		}
	}
	return p, nil
}

// withForwards adds the expressions whose gradients are among the sorted ones.
func withForwards(sorted []*graph.Expr) []*graph.Expr {
	seen, missing := make(map[*graph.Expr]bool, len(sorted)), []*graph.Expr(nil)
	for _, e := range sorted {
		if seen[e] = true; e.Forward() != nil && !seen[e.Forward()] {
			missing = append(missing, e.Forward())
		}
	}
	if all := graph.Sorted(append(missing, sorted...)...); len(all) > len(sorted) {
		return withForwards(all)
	}
	return sorted
}

func (p *placer) choose(e *graph.Expr) error {
	forward, hasForward := p.on[e.Forward()]
	switch annotation := cmp.Or(e.Device(), p.fallback); {
	case e.IsUpdate() && p.isChosen(e.Args[0]):
		p.settle(e, p.updater(e))
	case annotation != "":
		if p.named[annotation] == nil {
			d, err := p.open(annotation)
			if err != nil {
				return err
			}
			p.named[annotation], p.named[d.Name()] = d, d
		}
		p.settle(e, p.named[annotation])
	case hasForward:
		p.settle(e, forward)
	case e.Op == nil && e.Role == graph.Input:
		p.settle(e, p.on[e])
	default:
		if d, found := p.followed(e); found {
			p.settle(e, d)
		}
	}
	return nil
}

func (p *placer) isChosen(e *graph.Expr) bool {
	_, chosen := p.on[e]
	return chosen
}

// updater is the device that holds an update's target.
func (p *placer) updater(e *graph.Expr) device.Device { return holder(p.on[e.Args[0]]) }

// holder is where a device's results are left. One that compiles whole partitions hands them back to the host.
func holder(d device.Device) device.Device {
	if _, fuses := d.(device.Fuser); fuses {
		return nil
	}
	return d
}

// followed returns the device of e's largest argument that has one, and whether any argument's place is chosen.
func (p *placer) followed(e *graph.Expr) (d device.Device, found bool) {
	largest := 0
	for i, arg := range e.Args {
		if !e.Reads(i) || !p.isChosen(arg) {
			continue
		}
		if found = true; holder(p.on[arg]) != nil && arg.Type.Bytes() > largest && !isConstant(arg) {
			d, largest = p.on[arg], arg.Type.Bytes()
		}
	}
	return d, found
}

// isConstant reports whether e is known while a plan is made, and so is on every device.
func isConstant(e *graph.Expr) bool {
	for i := range e.Args {
		if e.Reads(i) {
			return false
		}
	}
	return e.Op != nil
}

// settle puts e on a device, along with all under it that was waiting for a user.
func (p *placer) settle(e *graph.Expr, d device.Device) {
	p.on[e] = d
	for i, arg := range e.Args {
		if e.Reads(i) && !p.isChosen(arg) && !arg.IsUpdate() && !isConstant(arg) {
			p.settle(arg, d)
		}
	}
}

// name returns the name of e's device.
func (p *placer) name(e *graph.Expr) string {
	if p.on[e] == nil {
		return partition.Host
	}
	return p.on[e].Name()
}
