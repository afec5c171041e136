package graph

// Substituter is an op that changes the meaning of other expressions in any run that includes it. A step over
// several processes has one, so that a loss that is fetched beside the step is that of the whole batch too.
type Substituter interface {
	// Substitute returns what stands for an expression, or nil if that is left as it is.
	Substitute(e *Expr) *Expr
}

// Substitute is for the executor. It returns a run's outputs as each [Substituter] under them changes them.
func Substitute(outputs []*Expr) []*Expr {
	for _, e := range Sorted(outputs...) {
		if substituter, ok := e.Op.(Substituter); ok {
			outputs = Rewrite(outputs, substituter.Substitute)
		}
	}
	return outputs
}
