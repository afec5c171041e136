// Package passes rewrites a program to run faster, and into the form that a plan needs.
package passes

import (
	"fmt"

	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// Pass is one named rewrite.
type Pass struct {
	Name  string
	Apply func(*ir.Program) *ir.Program
	// ReordersNodes marks a pass that merges nodes or starts updates early, so that a run cannot stop cleanly at any one node.
	ReordersNodes bool
	// Check, if it is not nil, finds faults of the user's in what Apply gives.
	Check func(*ir.Program) error
}

// All lists the passes in the order in which they run.
func All(devices *partition.Devices) []Pass {
	t := target{devices}
	return []Pass{
		{Name: "detach updates", Apply: detachUpdates, Check: checkUpdates},
		{Name: "remove empty values", Apply: removeEmpty},
		{Name: "simplify", Apply: simplify},
		{Name: "ask compilers", Apply: t.askCompilers},
		{Name: "assign layouts", Apply: t.assignLayouts},
		{Name: "simplify", Apply: simplify},
		// Nothing simplifies after this, or a backward pass would keep the forward's values that it is meant to compute again.
		{Name: "expand composites", Apply: t.expandComposites},
		{Name: "merge gradients of slices", Apply: t.mergeSliceGradients, ReordersNodes: true},
		{Name: "fuse biases", Apply: t.fuseBiases, ReordersNodes: true},
		{Name: "own outputs", Apply: ownOutputs},
		// With the updates at the end, none of them cuts a loop short.
		{Name: "order updates", Apply: orderUpdates},
		{Name: "fuse loops", Apply: t.fuseLoops, ReordersNodes: true},
		{Name: "fuse epilogues", Apply: t.fuseEpilogues, ReordersNodes: true},
		// Devices have agreed to the windows of these very kernels, so later passes only repeat or reorder them.
		{Name: "make views", Apply: t.makeViews, ReordersNodes: true},
		{Name: "repeat concatenations", Apply: t.repeatConcats},
		{Name: "hasten updates", Apply: t.hastenUpdates, ReordersNodes: true},
	}
}

// target has the passes that depend on the devices. They leave alone what a device's own compiler will see whole.
type target struct{ *partition.Devices }

// askCompilers expands such a device's composites, and moves to the host what it declines, in time for the passes that the host gains by.
func (t target) askCompilers(p *ir.Program) *ir.Program {
	p = t.gatherComposites(p, t.Fuses)
	for _, v := range p.Values {
		if v.IsComputed() && t.Fuses(v) {
			_, _ = t.Compile(v) // any other error comes up again in the plan
		}
	}
	return p
}

// Run applies passes, verifies the program after each, and shows it to observe.
func Run(p *ir.Program, passes []Pass, observe func(pass string, after *ir.Program)) (*ir.Program, error) {
	for _, pass := range passes {
		p = pass.Apply(p)
		if err := p.Verify(); err != nil {
			return nil, fmt.Errorf("internal error after pass %q: %w", pass.Name, err)
		}
		observe(pass.Name, p)
		if pass.Check != nil {
			if err := pass.Check(p); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// lastUses gives the position of the last value that reads each one's memory.
func lastUses(p *ir.Program) map[*ir.Value]int {
	last := make(map[*ir.Value]int, len(p.Values))
	for i, v := range p.Values {
		for _, operand := range v.Operands {
			last[operand.Storage()] = i
		}
	}
	return last
}

func isUpdate(v *ir.Value) bool { return v.Changed() != nil }

// ownOutputs gives each output memory of its own, so that a kernel can write it straight into the caller's tensor.
func ownOutputs(p *ir.Program) *ir.Program {
	taken := map[*ir.Value]bool{}
	for i, v := range p.Outputs {
		if taken[v.Storage()] || v.Producer() == nil {
			p.Outputs[i] = p.Append(ir.Origin{Node: v.Origin.Node, Device: partition.Host}, ir.Copy{}, v.Type, v)
		}
		taken[p.Outputs[i].Storage()] = true
	}
	return p
}
