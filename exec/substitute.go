package exec

import "github.com/eddy/eddy/graph"

// substituter is an op that changes the meaning of other expressions in any run that includes it. A step over
// several processes has one, so that a loss that is fetched beside the step is that of the whole batch too.
type substituter interface {
	// Substitute returns what stands for an expression, or nil if that is left as it is.
	Substitute(e *graph.Expr) *graph.Expr
}

// substitute returns a run's outputs as each [substituter] under them changes them.
func substitute(outputs []*graph.Expr) []*graph.Expr {
	for _, e := range graph.Sorted(outputs...) {
		if s, ok := e.Op.(substituter); ok {
			outputs = graph.Rewrite(outputs, s.Substitute)
		}
	}
	return outputs
}
