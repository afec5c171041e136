// Package passes rewrites a program to run faster, and into the form that a plan needs.
package passes

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// Pass is one named rewrite.
type Pass struct {
	Name  string
	Apply func(*ir.Program) *ir.Program
	// Hasty passes merge nodes or start updates early, so a run cannot stop cleanly at any one node.
	Hasty bool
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
		{Name: "fuse epilogues", Apply: t.fuseEpilogues, Hasty: true},
		{Name: "fuse chains", Apply: t.fuseChains, Hasty: true},
		{Name: "repeat concatenations", Apply: t.repeatConcats},
		{Name: "own outputs", Apply: ownOutputs},
		{Name: "order updates", Apply: orderUpdates},
		{Name: "hasten updates", Apply: t.hastenUpdates, Hasty: true},
	}
}

// target has the passes that depend on the devices. They leave alone what a device's own compiler will see whole.
type target struct{ *partition.Devices }

// askCompilers moves to the host what such a device declines, in time for the passes that the host gains by.
func (t target) askCompilers(p *ir.Program) *ir.Program {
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

// prune drops the values that no output needs, and no value for which kept holds.
func prune(p *ir.Program, kept func(*ir.Value) bool) *ir.Program {
	live := make(map[*ir.Value]bool, len(p.Values))
	for _, v := range p.Outputs {
		live[v] = true
	}
	for _, v := range slices.Backward(p.Values) {
		if live[v] = live[v] || kept(v); live[v] {
			for _, operand := range v.Operands {
				live[operand] = true
			}
		}
	}
	return &ir.Program{Values: slices.DeleteFunc(p.Values, func(v *ir.Value) bool { return !live[v] }), Outputs: p.Outputs}
}

func isUpdate(v *ir.Value) bool { return v.Changed() != nil }

// ownOutputs gives each output memory of its own, so that a kernel can write it straight into the caller's tensor.
func ownOutputs(p *ir.Program) *ir.Program {
	taken := map[*ir.Value]bool{}
	for i, v := range p.Outputs {
		if storage := v.Storage(); taken[storage] || !storage.IsComputed() {
			p.Outputs[i] = p.Append(ir.Origin{Node: v.Origin.Node, Device: partition.Host}, ir.Copy{}, v.Type, v)
		}
		taken[p.Outputs[i].Storage()] = true
	}
	return p
}
