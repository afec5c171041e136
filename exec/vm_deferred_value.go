package exec

import (
	"fmt"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
)

// deferredValue is a node's value in a past run, which is computed when its elements are first read.
type deferredValue struct {
	run      *pastRun
	node     *graph.Node
	expr     *graph.Expr
	computed gorgonia.Value
}

var _ interface {
	gorgonia.Value
	gorgonia.Typer
	gorgonia.CloneErrorer
	gorgonia.CopierTo
	gorgonia.ValueEqualer
	gorgonia.ValueCloser
} = (*deferredValue)(nil)

// OnHost returns the value as a tensor or a scalar of Gorgonia's. Later runs publish
// the node at once, so that a program that reads it at every step computes nothing twice.
func (d *deferredValue) OnHost() (gorgonia.Value, error) {
	if err := d.run.resolve(d); err != nil {
		return nil, fmt.Errorf("the value of %v: %w", d.node, err)
	}
	d.run.vm.request(d.node)
	return d.computed, nil
}

// ifComputed applies f to the value. It returns the zero of T if that cannot be computed, for methods that can return no error.
func (d *deferredValue) ifComputed[T any](f func(gorgonia.Value) T) (result T) {
	if value, err := d.OnHost(); err == nil {
		result = f(value)
	}
	return result
}

func (d *deferredValue) Shape() tensor.Shape { return d.node.Shape() }
func (d *deferredValue) Size() int           { return d.Shape().TotalSize() }
func (d *deferredValue) Dtype() tensor.Dtype { return d.node.Dtype() }
func (d *deferredValue) Type() hm.Type       { return d.node.Type() }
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

// Format leaves later runs as they are, since ToDot prints every node's value.
func (d *deferredValue) Format(s fmt.State, verb rune) {
	if err := d.run.resolve(d); err != nil {
		_, _ = fmt.Fprint(s, err)
		return
	}
	d.computed.Format(s, verb)
}
