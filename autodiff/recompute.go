package autodiff

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// recomputation holds, for each span of [graph.Graph.Recompute], the copy of it that the backward pass reads.
type recomputation map[int64]*span

// span is the expressions that one call of Recompute built, and their copies.
type span struct {
	id      int64
	trigger *graph.Expr // the first gradient to reach the span
	copies  map[*graph.Expr]*graph.Expr
}

// backward gives a rule the forward values: those of the copy, if e lies in a span.
func (r recomputation) backward(e, gradient *graph.Expr) graph.Backward {
	if e.Origin != nil && e.Origin.Span != 0 {
		id := e.Origin.Span
		if r[id] == nil {
			r[id] = &span{id, gradient, map[*graph.Expr]*graph.Expr{}}
		}
		if r[id].repeats(e) {
			again := r[id].copy(e)
			return graph.Backward{In: again.Args, Out: again, Grad: gradient}
		}
	}
	return graph.Backward{In: e.Args, Out: e, Grad: gradient}
}

// repeats reports whether e is computed again. An op that keeps or changes state is not, since that must happen once.
func (s *span) repeats(e *graph.Expr) bool {
	return len(e.Args) > 0 && e.Origin != nil && e.Origin.Span == s.id && e.IsPure() && !e.IsUpdate()
}

// copy returns what the backward pass reads in place of e.
func (s *span) copy(e *graph.Expr) *graph.Expr {
	if s.copies[e] != nil {
		return s.copies[e]
	}
	switch {
	case s.repeats(e):
		args := make([]*graph.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = s.copy(arg)
		}
		s.copies[e] = graph.NewExpr(e.Op, args...)
	case e.Type.DType.IsFloat() && e.Type.Shape.Size() > 1:
		// This is an input of the span. Since it waits for the trigger, the copy is computed only
		// in the backward pass, and the executor does not merge it with the original.
		s.copies[e] = e.Apply(op.After{}, s.trigger)
	default:
		s.copies[e] = e
	}
	return s.copies[e]
}
