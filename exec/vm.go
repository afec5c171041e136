package exec

import (
	"context"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// VM is a [Machine] that stands in for Gorgonia's tape machine. Like that, it
// publishes values on the graph's nodes, so it serves one goroutine at a time.
type VM struct {
	*Machine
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
	tensor ir.Tensor
	value  gorgonia.Value
}

// NewVM takes the arguments of gorgonia.NewTapeMachine. Of the options it heeds
// BindDualValues, EvalMode, WithNaNWatch and WithInfWatch. Errors come from RunAll.
func NewVM(g *gorgonia.ExprGraph, options ...gorgonia.VMOpt) *VM {
	m, err := New(g)
	if err != nil {
		return &VM{Machine: &Machine{}, err: err}
	}
	tape := readTapeOptions(options)
	m.checking = tape.watching
	for _, n := range g.AllNodes() {
		if modal, ok := n.Op().(gorgonia.TrainModeOp); ok && err == nil {
			err = modal.SetTraining(!tape.evaluating)
		}
	}
	if tape.evaluating {
		m.graph.SetTraining(false)
	}
	return &VM{Machine: m, err: err, dual: tape.dual, dualNodes: tape.dualNodes}
}

// RunAll runs the whole graph on the values that Let bound. Afterwards Read's targets
// are set, every forward node has its Value, and every input its Grad. As on the
// tape machine, the next run overwrites those values, and Read's are copies.
func (v *VM) RunAll() error {
	if v.err == nil && v.whole == nil {
		v.err = v.choose()
	}
	if v.err != nil {
		return v.err
	}
	err := v.execute(context.Background(), v.whole, nil, func(i int, t ir.Type) (_ ir.Tensor, err error) {
		p := &v.published[i]
		if p.value == nil || graph.ReadTarget(p.node) != nil {
			if p.tensor, err = values.Alloc(t); err == nil {
				p.value = values.Value(p.tensor, dtypeOf(p.node, t))
			}
		}
		return p.tensor, err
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

// choose lists what to publish: all but the steps inside Gorgonia's functions and gradients.
func (v *VM) choose() (err error) {
	all := slices.SortedFunc(slices.Values(v.graph.AllNodes()), byID)
	inner, backward := v.graph.Inner(), gradientSteps(all)
	var fetch []*graph.Node
	for _, n := range all {
		if isLeafGradient(n) || n.Op() != nil && !inner[n] && !backward[n] {
			fetch, v.published = append(fetch, n), append(v.published, publication{node: n})
		}
	}
	v.whole, err = v.query(fetch)
	return err
}

// gradientSteps marks the nodes that gorgonia.Grad added: those under a gradient and under no node that has one.
func gradientSteps(all []*graph.Node) map[*graph.Node]bool {
	gradient, forward := map[*graph.Node]bool{}, map[*graph.Node]bool{}
	first := int64(math.MaxInt64)
	for _, n := range slices.Backward(all) {
		forward[n] = forward[n] || n.Deriv() != nil
		gradient[n] = !forward[n] && (gradient[n] || len(n.DerivOf()) > 0)
		for _, child := range graph.Children(n) {
			forward[child], gradient[child] = forward[child] || forward[n], gradient[child] || gradient[n]
		}
		if gradient[n] && len(graph.Children(n)) > 0 {
			first = n.ID()
		}
	}
	// It also builds gradients for inputs that nobody asked about, which hang from the others.
	for _, n := range all {
		if n.ID() > first && !forward[n] && graph.ReadTarget(n) == nil && slices.ContainsFunc(graph.Children(n), func(c *graph.Node) bool { return gradient[c] && !isLeafGradient(c) }) {
			gradient[n] = true
		}
	}
	return gradient
}

func isLeafGradient(n *graph.Node) bool {
	return slices.ContainsFunc(n.DerivOf(), func(of *graph.Node) bool { return of.Op() == nil })
}

func (v *VM) publish(p publication) error {
	if target := graph.ReadTarget(p.node); target != nil {
		*target = p.value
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
		gorgonia.WithGrad(values.Value(ir.Tensor{Type: p.tensor.Shaped(ir.Shape(leaf.Shape())), Data: slices.Clone(p.tensor.Data)}, leaf.Dtype()))(leaf)
		return nil
	}
	sum, shared, err := values.Read(held)
	if err != nil {
		return err
	}
	sum.Shape = p.tensor.Shape
	if err := cpu.EvaluateInto(sum, ir.Add, sum, p.tensor); err != nil || shared {
		return err
	}
	return values.Write(held, sum)
}

func dtypeOf(n *graph.Node, t ir.Type) tensor.Dtype {
	if graph.ReadTarget(n) != nil {
		n = graph.Children(n)[0]
	}
	if n.Type() == nil {
		return values.Dtype(t.DType)
	}
	return n.Dtype()
}
