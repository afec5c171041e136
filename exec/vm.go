package exec

import (
	"context"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/dual"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// VM is a [Machine] that stands in for Gorgonia's tape machine. Like that, it
// publishes values on the graph's nodes, so it serves one goroutine at a time.
type VM struct {
	*Machine
	nodes     []*graph.Node // by id
	err       error
	dual      bool          // gradients are added to those that the nodes hold
	dualNodes []*graph.Node // if only these
	published []publication
	whole     *query
}

var _ gorgonia.VM = (*VM)(nil)

// publication is a node whose value RunAll hands to Gorgonia.
type publication struct {
	node   *graph.Node
	target *gorgonia.Value // where it goes, if the node is a Read
	tensor ir.Tensor
	value  gorgonia.Value
}

// NewVM takes the arguments of gorgonia.NewTapeMachine. Of the options it heeds
// BindDualValues, EvalMode, WithNaNWatch and WithInfWatch. Errors come from RunAll.
func NewVM(g *gorgonia.ExprGraph, options ...gorgonia.VMOpt) *VM {
	m, err := New(g)
	if err != nil {
		m, _ = New(graph.New()) // for Close
		return &VM{Machine: m, err: err}
	}
	tape := readTapeOptions(options)
	m.checking, m.shared = tape.watching, true
	for _, n := range g.AllNodes() {
		if modal, ok := n.Op().(gorgonia.TrainModeOp); ok && err == nil {
			err = modal.SetTraining(!tape.evaluating)
		}
	}
	if tape.evaluating {
		m.graph.SetTraining(false)
	}
	return &VM{Machine: m, nodes: slices.SortedFunc(slices.Values(g.AllNodes()), byID), err: err, dual: tape.dual, dualNodes: tape.dualNodes}
}

// RunAll runs the whole graph on the values that Let bound. Afterwards Read's targets
// are set, forward nodes have their Value (docs/gorgonia.md lists the exceptions), and every input its Grad. As on the
// tape machine, the next run overwrites those values, and Read's are copies.
func (v *VM) RunAll() error {
	if v.err == nil && v.whole == nil {
		v.err = v.choose()
	}
	if v.err != nil {
		return v.err
	}
	err := v.execute(context.Background(), request{query: v.whole}, nil, func(i int, t ir.Type, _ device.Remote, inputs, _ []device.Buffer) (_ device.Buffer, err error) {
		p := &v.published[i]
		// A value that Let has fed back in, as a recurrent state is, must not be overwritten while it is read.
		if p.value == nil || p.target != nil || !p.tensor.Equal(t) || overlaps(p.tensor, inputs) {
			if p.tensor, err = values.Alloc(t); err == nil {
				p.value = values.Value(p.tensor, p.dtype(t))
			}
		}
		return device.HostBuffer(p.tensor.Data), err
	})
	for i := 0; i < len(v.published) && err == nil; i++ {
		err = v.publish(v.published[i])
	}
	return err
}

// Reset does nothing, since no run leaves anything behind for the next.
func (v *VM) Reset() {}

// Let binds a value to an input, as gorgonia.Let does.
func (v *VM) Let(n *graph.Node, value any) error { return gorgonia.Let(n, value) }

func (v *VM) publish(p publication) error {
	if p.target != nil {
		*p.target = p.value
		return nil
	}
	if p.node.Type() == nil { // a Set
		return nil
	}
	if p.node.Value() != p.value && p.node.Op() != nil {
		if err := gorgonia.UnsafeLet(p.node, p.value); err != nil {
			return err
		}
	}
	for _, leaf := range p.node.DerivOf() {
		if v.dual && leaf.Op() == nil && (len(v.dualNodes) == 0 || slices.Contains(v.dualNodes, leaf)) {
			if err := v.accumulate(leaf, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// accumulate adds to the gradient that a leaf holds, which the stock solvers zero.
func (v *VM) accumulate(leaf *graph.Node, p publication) error {
	held, err := leaf.Grad()
	if err != nil || held == nil || held == p.node.Value() {
		if held, err = gorgonia.CloneValue(leaf.Value()); err != nil {
			return err
		}
		gorgonia.WithGrad(held)(leaf)
		return values.Write(held, p.tensor)
	}
	return dual.Add(held, p.tensor)
}

func (p publication) dtype(t ir.Type) tensor.Dtype {
	n := p.node
	if p.target != nil {
		n = graph.Children(n)[0]
	}
	if n.Type() == nil {
		return values.Dtype(t.DType)
	}
	return n.Dtype()
}
