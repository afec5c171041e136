package exec

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// deferral lists the nodes whose values a run leaves to be computed when they are read. Solvers and Let change the
// inputs meanwhile, so each run saves the sources of those nodes: the leaves, and the results of ops that must not run twice.
type deferral struct {
	nodes   []*graph.Node
	exprs   []*graph.Expr
	sources map[*graph.Expr]int // the place of each among the run's results
	live    []*graph.Expr       // the expressions whose ops can change between runs, as a slice's bounds can
}

// newDeferral defers those of the nodes that can be computed from a run with the outputs.
// The others depend on a stateful op that the run leaves out, such as Gorgonia's own gradient of a pool.
func newDeferral(nodes []*graph.Node, exprs, outputs []*graph.Expr) *deferral {
	inRun := map[*graph.Expr]bool{}
	walkValues(outputs, func(e *graph.Expr) bool {
		inRun[e] = true
		return true
	})
	computable := map[*graph.Expr]bool{}
	for _, e := range graph.Sorted(exprs...) {
		argsComputable := !slices.ContainsFunc(valueArgs(e), func(arg *graph.Expr) bool { return !computable[arg] })
		computable[e] = inRun[e] || e.Op != nil && e.IsPure() && argsComputable
	}
	d := &deferral{sources: map[*graph.Expr]int{}}
	for i, e := range exprs {
		if computable[e] {
			d.nodes = append(d.nodes, nodes[i])
			d.exprs = append(d.exprs, e)
		}
	}
	return d
}

// valueArgs lists the arguments whose elements an expression may need.
func valueArgs(e *graph.Expr) []*graph.Expr {
	if _, onlyShape := e.Op.(op.ShapeOf); onlyShape {
		return nil
	}
	return e.Args
}

// walkValues visits each expression whose elements the roots need, once. It goes below one only if visit returns true.
func walkValues(roots []*graph.Expr, visit func(*graph.Expr) bool) {
	seen := map[*graph.Expr]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; {
		e := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !seen[e] && visit(e) {
			pending = append(pending, valueArgs(e)...)
		}
		seen[e] = true
	}
}

// elements is the total size of the deferred nodes that are chosen.
func (d *deferral) elements(chosen func(*graph.Node) bool) (total int) {
	for i, n := range d.nodes {
		if chosen(n) {
			total += d.exprs[i].Type.Shape.Size()
		}
	}
	return total
}

// take removes the chosen nodes, and returns them with their expressions.
func (d *deferral) take(chosen func(*graph.Node) bool) (nodes []*graph.Node, exprs []*graph.Expr) {
	kept := 0
	for i, n := range d.nodes {
		if chosen(n) {
			nodes = append(nodes, n)
			exprs = append(exprs, d.exprs[i])
			continue
		}
		d.nodes[kept] = n
		d.exprs[kept] = d.exprs[i]
		kept++
	}
	d.nodes = d.nodes[:kept]
	d.exprs = d.exprs[:kept]
	return nodes, exprs
}

// addSources appends the sources to a run's outputs. With fromOutputs, those outputs serve as sources too.
func (d *deferral) addSources(outputs []*graph.Expr, fromOutputs bool) []*graph.Expr {
	if fromOutputs {
		for i, e := range outputs {
			d.sources[e] = i
		}
	}
	walkValues(d.exprs, func(e *graph.Expr) bool {
		if _, saved := d.sources[e]; saved || e.IsUpdate() {
			return false
		}
		_, onlyOrders := e.Op.(op.After)
		if e.Op != nil && (e.IsPure() || onlyOrders) {
			if _, isLive := currentOp(e.Op); isLive {
				d.live = append(d.live, e)
			}
			return true
		}
		d.sources[e] = len(outputs)
		outputs = append(outputs, e)
		return false
	})
	return outputs
}

// currentOp returns an op as it is now, and whether it follows attributes of Gorgonia's that can change.
func currentOp(o op.Op) (current op.Op, isLive bool) {
	switch o := o.(type) {
	case interface{ Current() op.Op }:
		return o.Current(), true
	case op.Adjoint:
		o.Of, isLive = currentOp(o.Of)
		return o, isLive
	}
	return o, false
}
