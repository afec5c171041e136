package exec

import (
	"errors"
	"fmt"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// pastRun is what a run of a VM keeps for its deferred values.
type pastRun struct {
	vm       *VM
	deferral *deferral
	results  []ir.Tensor
	revision string
}

// deferredValue is a node's value in a past run, which is computed when its elements are first read.
// Later runs then publish that node, so that a program that reads it at every step computes nothing twice.
type deferredValue struct {
	run   *pastRun
	index int // among the deferral's nodes
	value gorgonia.Value
}

var _ interface {
	gorgonia.Value
	gorgonia.Typer
	gorgonia.CloneErrorer
	gorgonia.CopierTo
	gorgonia.ValueEqualer
	gorgonia.ValueCloser
} = (*deferredValue)(nil)

func (d *deferredValue) node() *graph.Node { return d.run.deferral.nodes[d.index] }

// OnHost returns the value as a tensor or a scalar of Gorgonia's.
func (d *deferredValue) OnHost() (gorgonia.Value, error) {
	if d.value != nil {
		return d.value, nil
	}
	v := d.run.vm
	if v.graph.Revision() != d.run.revision {
		return nil, fmt.Errorf("the value of %v was not read before a mode, a slice or a role changed; run the graph again", d.node())
	}
	// A machine of another graph takes none of this one's locks, which the caller may hold: it may be a run that was fed this value.
	m, err := New(graph.New())
	if err != nil {
		return nil, err
	}
	outputs := []*graph.Expr{d.run.deferral.replay(d.run.deferral.exprs[d.index], d.run.results)}
	results, err := m.executeFresh(newQuery(queryKey(outputs), outputs), nil, func(int, ir.Type) error { return nil })
	if err := errors.Join(err, m.Close()); err != nil {
		return nil, err
	}
	d.value = v.valueOf(d.node(), results[0])
	if !v.requested[d.node()] {
		v.requested[d.node()] = true
		v.selection = nil
	}
	return d.value, nil
}

// ifComputed applies f to the value. It returns the zero of T if that cannot be computed, for methods that can return no error.
func (d *deferredValue) ifComputed[T any](f func(gorgonia.Value) T) (result T) {
	if value, err := d.OnHost(); err == nil {
		result = f(value)
	}
	return result
}

func (d *deferredValue) Shape() tensor.Shape { return d.node().Shape() }
func (d *deferredValue) Size() int           { return d.Shape().TotalSize() }
func (d *deferredValue) Dtype() tensor.Dtype { return d.node().Dtype() }
func (d *deferredValue) Type() hm.Type       { return d.node().Type() }
func (d *deferredValue) MemSize() uintptr    { return uintptr(d.Size()) * d.Dtype().Size() }
func (d *deferredValue) Data() any           { return d.ifComputed(gorgonia.Value.Data) }
func (d *deferredValue) Uintptr() uintptr    { return d.ifComputed(gorgonia.Value.Uintptr) }

func (d *deferredValue) ValueEq(other gorgonia.Value) bool {
	return d.ifComputed(func(value gorgonia.Value) bool { return gorgonia.ValueEq(other, value) })
}

func (d *deferredValue) ValueClose(other any) bool {
	otherValue, ok := other.(gorgonia.Value)
	return ok && d.ifComputed(func(value gorgonia.Value) bool { return gorgonia.ValueClose(otherValue, value) })
}

func (d *deferredValue) Clone() (any, error) {
	value, err := d.OnHost()
	if err != nil {
		return nil, err
	}
	return gorgonia.CloneValue(value)
}

func (d *deferredValue) CopyTo(destination any) error {
	value, err := d.OnHost()
	if err != nil {
		return err
	}
	target, ok := destination.(gorgonia.Value)
	if !ok {
		return fmt.Errorf("a value cannot be copied to a %T", destination)
	}
	_, err = gorgonia.Copy(target, value)
	return err
}

func (d *deferredValue) Format(s fmt.State, verb rune) {
	value, err := d.OnHost()
	if err != nil {
		_, _ = fmt.Fprint(s, err)
		return
	}
	value.Format(s, verb)
}
