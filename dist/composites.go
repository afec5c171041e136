package dist

import (
	"reflect"
	"slices"

	"github.com/eddy/eddy/graph"
)

// parts holds the expressions that composites decompose into, each once. A batch norm's output and
// statistics are decomposed one by one, and would otherwise each make the same sums over the ranks.
type parts struct {
	known     map[*graph.Expr]part
	byOperand map[partKey][]*graph.Expr
}

// part is the one expression that stands for all that are equal to it.
type part struct {
	expr    *graph.Expr
	widened bool // it involves the other ranks, or another part under it does
}

// partKey is equal for parts that may be equal.
type partKey struct {
	name  string
	first *graph.Expr
}

// visitPart visits an expression of a decomposition, after those under it, unless an equal one has been visited.
func (r *rebuilder) visitPart(e *graph.Expr, origin *graph.Origin) (part, error) {
	if known, ok := r.parts.known[e]; ok {
		return known, nil
	}
	args, widened := make([]*graph.Expr, len(e.Args)), false
	for i, arg := range e.Args {
		known, err := r.visitPart(arg, origin)
		if err != nil {
			return part{}, err
		}
		args[i] = known.expr
		widened = widened || known.widened
	}
	key := partKey{name: e.Op.Name()}
	if len(args) > 0 {
		key.first = args[0]
	}
	for _, earlier := range r.parts.byOperand[key] {
		if slices.Equal(earlier.Args, args) && reflect.DeepEqual(earlier.Op, e.Op) {
			r.parts.known[e] = r.parts.known[earlier]
			return r.parts.known[e], nil
		}
	}
	rebuilt := graph.NewExpr(e.Op, args...)
	rebuilt.Origin = origin
	widenedHere, err := r.visit(rebuilt)
	result := part{rebuilt, widened || widenedHere}
	r.parts.known[e], r.parts.known[rebuilt] = result, result
	r.parts.byOperand[key] = append(r.parts.byOperand[key], rebuilt)
	return result, err
}
