package nodes

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// onTakenBranch returns an element-wise gradient, set to exactly 0 wherever a gate has closed the incoming one.
// Without it, the gradient of Where(x > 0, Log(x), 0) at 0 would be the closed branch's 0 times Log's infinite slope.
// The gates that it adds are found by the next rule in turn, so they follow a branch of any length.
func onTakenBranch(gradient, incoming *expr) *expr {
	for _, control := range slices.Backward(gateSearch{}.controls(incoming)) {
		gradient = gradient.Gate(control)
	}
	return gradient
}

// maxNesting is how many nested branches a gradient keeps track of. Each costs a gate in every rule on the way.
const maxNesting = 4

// gateSearch remembers the controls that it has found for each gradient.
type gateSearch map[*expr][]*expr

// controls lists the controls, last applied first, of gates that make a gradient 0 wherever one of them is closed.
func (s gateSearch) controls(gradient *expr) []*expr {
	found, known := s[gradient]
	if !known {
		found = s.search(gradient)
		s[gradient] = found
	}
	return found
}

func (s gateSearch) search(gradient *expr) []*expr {
	switch o := gradient.Op.(type) {
	case op.Gate:
		if o.Slope == 0 {
			control := gradient.Args[1]
			others := slices.DeleteFunc(slices.Clone(s.controls(gradient.Args[0])), hasOriginOf(control))
			return append([]*expr{control}, others[:min(len(others), maxNesting-1)]...)
		}
	case op.Broadcast:
		return s.controls(gradient.Args[0])
	case op.Unary:
		if o.Func == ir.Neg {
			return s.controls(gradient.Args[0])
		}
	case op.Binary:
		if o.Func == ir.Add {
			return s.common(gradient.Args[0], gradient.Args[1])
		}
	case op.SumTo, op.Reshape, op.Cast:
		// The op is applied to a mask of the open elements, which gives 0 where it reads closed ones alone.
		var moved []*expr
		for _, control := range s.controls(gradient.Args[0]) {
			mask := openMask(control).Apply(op.Broadcast{}, gradient.Args[0].Shape())
			moved = append(moved, mask.Apply(o, gradient.Args[1:]...))
		}
		return moved
	}
	return nil
}

// common lists a control for each branch that both terms of a sum are in. Gradients accumulate
// in the first term, so that is searched only if the second, which is short, has any.
func (s gateSearch) common(first, second *expr) []*expr {
	var both []*expr
	for _, control := range s.controls(second) {
		others := s.controls(first)
		switch i := slices.IndexFunc(others, hasOriginOf(control)); {
		case i < 0:
		case others[i] == control:
			both = append(both, control)
		default:
			both = append(both, openMask(control).Zip(ir.Max, openMask(others[i])))
		}
	}
	return both
}

// openMask is 1 where a control opens a gate, and 0 elsewhere.
func openMask(control *expr) *expr { return control.Scalar(1).Gate(control) }

// hasOriginOf returns a test for the controls that searches have derived from the same one as this.
func hasOriginOf(control *expr) func(*expr) bool {
	return func(other *expr) bool { return origin(other) == origin(control) }
}

// origin undoes the ops with which searches move and join controls.
func origin(control *expr) *expr {
	switch o := control.Op.(type) {
	case op.SumTo, op.Reshape, op.Cast, op.Broadcast:
		return origin(control.Args[0])
	case op.Gate:
		return origin(control.Args[1])
	case op.Binary:
		if o.Func == ir.Max {
			return origin(control.Args[0])
		}
	}
	return control
}
