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
	// Concerns, if it is not nil, holds for the values that give the pass work. A program without any is left as it is.
	Concerns func(*ir.Value) bool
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
		{Name: "remove empty values", Apply: removeEmpty, Concerns: isEmpty},
		{Name: "simplify", Apply: simplify},
		{Name: "ask compilers", Apply: t.askCompilers, Concerns: t.Fuses},
		{Name: "assign layouts", Apply: t.assignLayouts, Concerns: isImage},
		{Name: "simplify", Apply: simplify, Concerns: isImage},
		// Nothing simplifies after this, or a backward pass would keep the forward's values that it is meant to compute again.
		{Name: "expand composites", Apply: t.expandComposites, Concerns: is[ir.Composite]},
		{Name: "merge gradients of slices", Apply: t.mergeSliceGradients, Concerns: is[ir.Embed], ReordersNodes: true},
		{Name: "fuse biases", Apply: t.fuseBiases, Concerns: is[ir.Conv], ReordersNodes: true},
		{Name: "own outputs", Apply: ownOutputs},
		// With the updates at the end, none of them cuts a loop short.
		{Name: "order updates", Apply: orderUpdates, Concerns: isUpdate},
		{Name: "fuse loops", Apply: t.fuseLoops, ReordersNodes: true},
		{Name: "fuse epilogues", Apply: t.fuseEpilogues, Concerns: isProduct, ReordersNodes: true},
		// Devices have agreed to the windows of these very kernels, so later passes only repeat or reorder them.
		{Name: "make views", Apply: t.makeViews, Concerns: isMovement, ReordersNodes: true},
		{Name: "repeat concatenations", Apply: t.repeatConcats, Concerns: is[ir.Concat]},
		{Name: "hasten updates", Apply: t.hastenUpdates, Concerns: isUpdate, ReordersNodes: true},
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
		if pass.Concerns != nil && !slices.ContainsFunc(p.Values, pass.Concerns) {
			observe(pass.Name, p)
			continue
		}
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

// is reports whether v's primitive has that type.
func is[P ir.Primitive](v *ir.Value) bool {
	_, ok := v.Primitive.(P)
	return ok
}

func isUpdate(v *ir.Value) bool   { return v.Changed() != nil }
func isEmpty(v *ir.Value) bool    { return v.Type.Shape.IsEmpty() }
func isImage(v *ir.Value) bool    { return len(v.Type.Shape) == 4 }
func isProduct(v *ir.Value) bool  { return is[ir.Conv](v) || is[ir.MatMul](v) }
func isMovement(v *ir.Value) bool { return is[ir.Concat](v) || is[ir.Crop](v) || is[ir.Transpose](v) }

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
