package graph

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// reshapeFollowing is a reshape that Gorgonia built with fixed lengths. When e is fed at another
// size, the lengths follow it: (8, 3, 4) to (8, 12) takes a batch of 5 to (5, 12).
func (e *Expr) reshapeFollowing(to ir.Shape) *Expr {
	if len(e.Type.Shape) == 0 || len(to) == 0 {
		return e.Reshape(to...)
	}
	source := e.beforeMerging()
	rule := followedShape{from: e.Type.Shape, to: to, source: source.Type.Shape}
	return e.Apply(op.Reshape{}, NewExpr(rule, e.Shape(), source.Shape()))
}

// beforeMerging finds the latest reshape that merged axes on the way to e, and returns its argument, or else e.
// A later reshape often splits the same axes again, as around a product in Conv2d or in a layer applied at each time step.
func (e *Expr) beforeMerging() *Expr {
	const searched = 64 // The limit keeps the reading of a long chain linear.
	step := e
	for range searched {
		if len(step.Args) == 0 {
			break
		}
		if _, is := step.Op.(op.Reshape); is && len(step.Args[0].Type.Shape) > len(step.Type.Shape) {
			return step.Args[0]
		}
		step = step.Args[0]
	}
	return e
}

// followedShape takes the shapes of a reshape's argument and of its [Expr.beforeMerging], and is the shape of the result.
// Its fields are those three shapes as they were built.
type followedShape struct{ from, source, to ir.Shape }

func (followedShape) Name() string { return "reshape" }

func (f followedShape) Lower(args []op.Arg) (op.Call, error) {
	from, err := readShape(args[0])
	if err != nil {
		return op.Call{}, err
	}
	source, err := readShape(args[1])
	if err != nil {
		return op.Call{}, err
	}
	shape, ok := f.follow(from, resized{f.source, source})
	if !ok {
		return op.Call{}, fmt.Errorf("it was built from %v to %v, which does not tell what %v should become; nodes.Reshape takes -1 for the length that varies", f.from, f.to, from)
	}
	return op.ShapeOf{}.Lower([]op.Arg{{Type: ir.Type{Shape: shape}}})
}

// resized is some axes' lengths as they were built, and as they are now.
type resized struct{ built, now ir.Shape }

// follow works on one group of axes at a time. A group is the fewest axes of the argument that hold as many elements as some of the result.
func (f followedShape) follow(from ir.Shape, source resized) (result ir.Shape, ok bool) {
	if slices.Equal(from, f.from) {
		return f.to, true
	}
	if lengths := source.find(f.to, from.Size()); lengths != nil {
		return lengths, true
	}
	built, to := f.from, f.to
	for len(to) > 0 {
		in, out := firstGroup(built, to)
		lengths := regroup(resized{built[:in], from[:in]}, to[:out], source)
		if lengths == nil {
			return nil, false
		}
		result = append(result, lengths...)
		built, from, to = built[in:], from[in:], to[out:]
	}
	return result, true
}

// firstGroup returns how many leading axes of two shapes of one size make their first group.
// Axes of length 1 that come next join it too, unless the other shape has as many there.
func firstGroup(a, b ir.Shape) (inA, inB int) {
	inA, inB = 1, 1
	for inA < len(a) && inB < len(b) {
		switch sizeA, sizeB := a[:inA].Size(), b[:inB].Size(); {
		case sizeA == sizeB:
			onesA, onesB := leadingOnes(a[inA:]), leadingOnes(b[inB:])
			return inA + max(onesA-onesB, 0), inB + max(onesB-onesA, 0)
		case sizeA < sizeB:
			inA++
		default:
			inB++
		}
	}
	return len(a), len(b)
}

func leadingOnes(s ir.Shape) int {
	if i := slices.IndexFunc(s, func(length int) bool { return length != 1 }); i >= 0 {
		return i
	}
	return len(s)
}

// regroup returns the lengths that a group's axes take in the result, or nil if that cannot be told.
func regroup(group resized, to ir.Shape, source resized) ir.Shape {
	if slices.Equal(group.now, group.built) {
		return to
	}
	size := group.now.Size()
	if lengths := source.find(to, size); lengths != nil {
		return lengths
	}
	first := max(slices.IndexFunc(to, func(length int) bool { return length > 1 }), 0)
	rest := to[first+1:].Size()
	if rest == 1 { // Only one axis can vary.
		return to.With(first, size)
	}
	// A leading axis that alone has changed stays within the result's leading axis, as from (8, 6) to (16, 3).
	onlyLeadingChanged := slices.Equal(group.now[1:], group.built[1:])
	if onlyLeadingChanged && len(group.built) > 1 && to[first]%group.built[0] == 0 {
		return to.With(first, size/rest)
	}
	return nil
}

// find looks for neighbouring axes that were built with some lengths and now hold
// a number of elements. It returns their lengths now, or nil if there are no such axes.
func (r resized) find(built ir.Shape, size int) ir.Shape {
	for start := 0; start+len(built) <= len(r.built); start++ {
		end := start + len(built)
		if slices.Equal(r.built[start:end], built) && r.now[start:end].Size() == size {
			return r.now[start:end]
		}
	}
	return nil
}
