package exec

import (
	"errors"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// singleReads is how many of a run's deferred values are computed one at a time. A caller that
// reads more is probably walking the whole graph, as ToDot does, so the rest are then computed together.
const singleReads = 8

// pastRun is what a run of a VM keeps for its deferred values.
type pastRun struct {
	*deferral
	vm      *VM
	results []ir.Tensor
	ops     map[*graph.Expr]op.Op // the ops of the live expressions, as they were in the run
	values  []deferredValue
	reads   int
}

// bindDeferred gives each deferred node its value for the run that had the results.
func (v *VM) bindDeferred(d *deferral, results []ir.Tensor) {
	run := &pastRun{deferral: d, vm: v, results: results, ops: map[*graph.Expr]op.Op{}, values: make([]deferredValue, len(d.nodes))}
	for _, e := range d.live {
		run.ops[e], _ = currentOp(e.Op)
	}
	for i, n := range d.nodes {
		run.values[i] = deferredValue{run: run, node: n, expr: d.exprs[i]}
		unexported.Bind(n, &run.values[i])
	}
}

// resolve computes a deferred value, unless it has been computed already.
func (r *pastRun) resolve(d *deferredValue) error {
	if d.computed != nil {
		return nil
	}
	r.reads++
	if r.reads == singleReads+1 {
		var rest []*deferredValue
		for i := range r.values {
			if r.values[i].computed == nil {
				rest = append(rest, &r.values[i])
			}
		}
		if r.compute(rest...) == nil { // After a failure, such as a lack of memory, d alone may still succeed.
			return nil
		}
	}
	return r.compute(d)
}

func (r *pastRun) compute(values ...*deferredValue) error {
	// A machine of another graph takes none of this graph's locks. The caller may hold those: it may be a run that was fed the value.
	m, err := New(graph.New())
	if err != nil {
		return err
	}
	outputs := make([]*graph.Expr, len(values))
	rebuilt := map[*graph.Expr]*graph.Expr{}
	for i, d := range values {
		outputs[i] = r.rebuild(d.expr, rebuilt)
		if outputs[i].Err != nil {
			return outputs[i].Err
		}
	}
	results, err := m.executeFresh(newQuery(queryKey(outputs), outputs), nil, func(int, ir.Type) error { return nil })
	if err := errors.Join(err, m.Close()); err != nil {
		return err
	}
	for i, d := range values {
		d.computed = r.vm.valueOf(d.node, results[i])
	}
	return nil
}

// rebuild returns an expression as a function of the run's results alone.
func (r *pastRun) rebuild(e *graph.Expr, rebuilt map[*graph.Expr]*graph.Expr) *graph.Expr {
	if done := rebuilt[e]; done != nil {
		return done
	}
	if value, known := r.knownValue(e); known {
		rebuilt[e] = graph.Constant(value)
	} else {
		args := make([]*graph.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = r.rebuild(arg, rebuilt)
		}
		o, isLive := r.ops[e]
		if !isLive {
			o = e.Op
		}
		rebuilt[e] = graph.NewExpr(o, args...)
	}
	rebuilt[e].Origin = e.Origin
	return rebuilt[e]
}

// knownValue returns the value that an expression had in the run, if that needs no computing.
func (r *pastRun) knownValue(e *graph.Expr) (value ir.Tensor, known bool) {
	if i, ok := r.sources[e]; ok {
		return r.results[i], true
	}
	if e.IsUpdate() { // The run has made the update, whose result is always 0.
		return ir.NewTensor(e.Type), true
	}
	if _, ok := e.Op.(op.ShapeOf); ok { // A VM runs only at the shapes that were built.
		var lengths []float64
		for _, length := range e.Args[0].Type.Shape {
			lengths = append(lengths, float64(length))
		}
		return ir.TensorOf(e.Type, lengths...), true
	}
	return ir.Tensor{}, false
}
