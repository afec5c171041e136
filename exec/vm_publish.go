package exec

import (
	"context"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/dual"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// compute runs a selection's query. The results are in new memory, since a program may keep any value from an earlier run.
func (v *VM) compute(s *selection) ([]ir.Tensor, error) {
	if len(s.query.outputs) == 0 {
		return nil, nil
	}
	var feed Feed
	if v.options.EvalMode {
		feed = Feed{v.graph.Training(): gorgonia.NewI32(0)}
	}
	return v.executeFresh(s.query, feed, func(i int, t ir.Type) error {
		if i >= len(s.published) || s.published[i].Type() == nil {
			return nil
		}
		if want := s.query.outputs[i].Type.Shape; !slices.Equal(t.Shape, want) {
			return fmt.Errorf("its node's expected shape is %v, not %v; Machine.Run takes other sizes", want, t.Shape)
		}
		return nil
	})
}

// executeFresh runs a query into new tensors, once check has accepted the type of each.
func (m *Machine) executeFresh(q *query, feed Feed, check func(i int, t ir.Type) error) ([]ir.Tensor, error) {
	results := make([]ir.Tensor, len(q.outputs))
	allocate := func(i int, t ir.Type, _ device.Remote, _, _ []device.Buffer) (_ device.Buffer, err error) {
		if err = check(i, t); err == nil {
			results[i].Type = t
			results[i].Data, err = memory.AllocUncleared(t.Bytes())
		}
		return device.HostBuffer(results[i].Data), err
	}
	return results, m.execute(context.Background(), request{query: q}, feed, allocate)
}

// publish hands a run's results to Gorgonia.
func (v *VM) publish(s *selection, results []ir.Tensor) error {
	for i, n := range s.published {
		if takesValue(n) {
			unexported.Bind(n, v.valueOf(n, results[i]))
		}
	}
	v.bindDeferred(s.deferred, results)
	for _, read := range s.reads {
		n := unexported.Children(read)[0]
		if err := v.read(n, results[s.index[n]], unexported.Op(read.Op()).(unexported.Read).Into); err != nil {
			return err
		}
	}
	for _, n := range s.accumulated {
		if err := accumulate(n, results[s.index[n.Deriv()]]); err != nil {
			return fmt.Errorf("the gradient of %v: %w", n, err)
		}
	}
	return nil
}

// valueOf wraps a node's result in the type and the shape that the tape machine gives it.
func (v *VM) valueOf(n *graph.Node, t ir.Tensor) gorgonia.Value {
	if template := v.templates[n]; template != nil {
		return denseLike(template, t.Data)
	}
	if len(t.Shape) == 0 && unexported.Is[unexported.Tensordot](n) {
		t.Shape = ir.Shape{1}
	}
	value := values.Value(t, n.Dtype())
	v.setEngine(value)
	if dense, ok := value.(*tensor.Dense); ok && len(t.Data) > 0 {
		v.templates[n] = denseLike(dense, nil)
	}
	return value
}

// denseLike returns a tensor like the template, on other memory. It is several times as fast as tensor.New.
func denseLike(template *tensor.Dense, data []byte) *tensor.Dense {
	dense := *template
	dense.AP = tensor.MakeAP(slices.Clone(template.Shape()), slices.Clone(template.Strides()), template.DataOrder(), tensor.NotTriangle)
	dense.Raw = data
	return &dense
}

// read carries out a Read statement. It refreshes a target that holds a value of the
// right type and size in place, so that whoever holds that value sees every run's result.
func (v *VM) read(n *graph.Node, result ir.Tensor, target *gorgonia.Value) error {
	if target == nil {
		return fmt.Errorf("a Read of %v has nil for its target", n)
	}
	if held := *target; held != nil && held.Dtype() == n.Dtype() && held.Shape().TotalSize() == result.Shape.Size() {
		return values.Write(held, result)
	}
	*target = v.valueOf(n, result.As(result.DType)) // As makes a copy, since the node has the result itself.
	return nil
}

// accumulate adds to the gradient that a node holds beside its value. The stock solvers zero it after each step.
func accumulate(n *graph.Node, gradient ir.Tensor) error {
	if held := unexported.HeldGradient(n); held != nil {
		return dual.Add(held, gradient)
	}
	held, err := gorgonia.CloneValue(n.Value())
	if err != nil {
		return err
	}
	gorgonia.WithGrad(held)(n)
	return values.Write(held, gradient)
}
