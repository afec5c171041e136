package exec

import (
	"cmp"
	"context"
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
	// on has no entry yet for an expression that will follow its first user, such as a parameter. A nil device means
	// that nothing placed the expression: it runs on the CPU, but unlike one that is annotated so, its users do not follow it there.
	on map[*graph.Expr]device.Device
}

// place chooses devices for a query, given where its inputs are.
func (m *Machine) place(ctx context.Context, q *query, inputs []input) (*placer, error) {
	p := &placer{Machine: m, named: map[string]device.Device{partition.Host: cpu.Device{}}, on: make(map[*graph.Expr]device.Device, len(q.sorted))}
	for _, in := range inputs {
		if in.resident != nil {
			p.on[in.leaf] = in.resident.on
			p.named[in.resident.on.Name()] = in.resident.on
		}
	}
	for _, e := range withForwards(q.sorted) {
		if ctx.Err() != nil {
			return nil, stopped(ctx, "compiling the plan")
		}
		if err := p.choose(ctx, e); err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
	}
	for _, e := range q.sorted { // what is left has only parameters and constants under it
		if _, chosen := p.on[e]; !chosen && e.IsUpdate() {
			p.assign(e, p.targetDevice(e))
		} else if !chosen {
			p.on[e], _ = p.deviceToFollow(e)
		}
	}
	return p, nil
}

// withForwards adds the forward expression of each gradient in the list, since a gradient runs where that does, fetched or not.
func withForwards(sorted []*graph.Expr) []*graph.Expr {
	seen := make(map[*graph.Expr]bool, len(sorted))
	var missing []*graph.Expr
	for _, e := range sorted {
		seen[e] = true
		if e.Forward() != nil && !seen[e.Forward()] {
			missing = append(missing, e.Forward())
		}
	}
	if all := graph.Sorted(append(missing, sorted...)...); len(all) > len(sorted) {
		return withForwards(all)
	}
	return sorted
}

func (p *placer) choose(ctx context.Context, e *graph.Expr) error {
	forward, hasForward := p.on[e.Forward()]
	switch annotation := cmp.Or(e.Device(), p.fallback); {
	case e.IsUpdate() && p.isChosen(e.Args[0]):
		p.assign(e, p.targetDevice(e))
	case annotation != "":
		if p.named[annotation] == nil {
			d, err := await(ctx, "opening "+annotation, func() (device.Device, error) { return p.open(annotation) })
			if err != nil {
				return err
			}
			p.named[annotation], p.named[d.Name()] = d, d
		}
		p.assign(e, p.named[annotation])
	case hasForward:
		p.assign(e, forward)
	case e.Op == nil && e.Role == graph.Input:
		p.assign(e, p.on[e])
	default:
		if d, found := p.deviceToFollow(e); found {
			p.assign(e, d)
		}
	}
	return nil
}

func (p *placer) isChosen(e *graph.Expr) bool {
	_, chosen := p.on[e]
	return chosen
}

// targetDevice is the device that holds an update's target.
func (p *placer) targetDevice(e *graph.Expr) device.Device { return resultDevice(p.on[e.Args[0]]) }

// resultDevice is where a device's results are left. One that compiles whole partitions hands them back to the host.
func resultDevice(d device.Device) device.Device {
	if isFuser(d) {
		return nil
	}
	return d
}

func isFuser(d device.Device) bool {
	_, is := d.(device.Fuser)
	return is
}

// deviceToFollow returns the device of e's largest argument that has one, and whether any argument's place is chosen.
func (p *placer) deviceToFollow(e *graph.Expr) (d device.Device, found bool) {
	largest := 0
	for i, arg := range e.Args {
		if !e.Reads(i) || !p.isChosen(arg) {
			continue
		}
		found = true
		if resultDevice(p.on[arg]) != nil && arg.Type.Bytes() > largest && !isConstant(arg) {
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

// assign puts e on a device, along with all under it that was waiting for a user.
func (p *placer) assign(e *graph.Expr, d device.Device) {
	p.on[e] = d
	for i, arg := range e.Args {
		if e.Reads(i) && !p.isChosen(arg) && !arg.IsUpdate() && !isConstant(arg) {
			p.assign(arg, d)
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
