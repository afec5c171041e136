package exec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/unexported"
)

// VM is a [Machine] that stands in for Gorgonia's tape machine. Like that, it
// publishes values on the graph's nodes, so it serves one goroutine at a time.
type VM struct {
	*Machine
	gorgonia.ExternMetadata // gives the VM the tape machine's Engine, and its methods for external devices

	source   *gorgonia.ExprGraph // the graph or the subgraph that runs
	nodes    []*graph.Node       // those that it had when the VM was made, by id
	options  unexported.TapeOptions
	compiled *unexported.Compiled
	err      error // from NewVM

	selection *selection // is nil until the next run makes it
	demands   map[*graph.Node]demand
	templates map[*graph.Node]*tensor.Dense // each node's value, without its elements
}

var _ gorgonia.VM = (*VM)(nil)

// NewVM takes the arguments of gorgonia.NewTapeMachine. Any error comes from [VM.RunAll].
func NewVM(g *gorgonia.ExprGraph, options ...gorgonia.VMOpt) *VM {
	v := &VM{source: g, templates: map[*graph.Node]*tensor.Dense{}}
	v.options, v.err = unexported.ReadTapeOptions(options...)
	v.Engine = v.options.Engine
	v.compiled = v.options.Precompiled
	if v.compiled != nil {
		v.source = v.compiled.Program.Graph()
	}
	if v.err == nil {
		v.Machine, v.err = New(v.source)
	}
	if v.err != nil {
		v.Machine, _ = New(graph.New()) // An empty graph cannot fail, and gives Close something to work on.
		return v
	}
	v.shared = true
	if v.options.WatchNaN {
		v.watchFor(nanResult)
	}
	if v.options.WatchInf {
		v.watchFor(infiniteResult)
	}
	v.nodes = slices.SortedFunc(slices.Values(v.source.AllNodes()), byID)
	v.demands = v.rateDemands()
	for _, n := range v.nodes {
		v.setEngine(n.Value())
		if modal, ok := n.Op().(gorgonia.TrainModeOp); ok {
			v.err = cmp.Or(v.err, setTraining(modal, !v.options.EvalMode))
		}
	}
	return v
}

// setTraining sets an op's mode. A BatchNorm keeps the statistics that it has learnt or
// loaded, which its own SetTraining would erase. A new one starts with a variance of 1 all the same.
func setTraining(modal gorgonia.TrainModeOp, training bool) error {
	norm, ok := modal.(*gorgonia.BatchNormOp)
	if !ok {
		return modal.SetTraining(training)
	}
	mean, variance := norm.Stats()
	keptMean, keptVariance := mean.Clone().(tensor.Tensor), variance.Clone().(tensor.Tensor)
	if err := norm.SetTraining(training); err != nil {
		return err
	}
	return norm.SetStats(keptMean, keptVariance)
}

// setEngine makes the tensor package use the VM's engine for a value, as it would the tape machine's.
func (v *VM) setEngine(value gorgonia.Value) {
	if dense, ok := value.(*tensor.Dense); ok && v.Engine != nil {
		tensor.WithEngine(v.Engine)(dense)
	}
}

// RunAll runs the whole graph on the values that Let bound. Afterwards the nodes have
// new values and gradients, which later runs leave as they are. The targets of Read, and
// the gradients that BindDualValues accumulates, are changed in place instead.
func (v *VM) RunAll() (err error) {
	if v.err != nil {
		return v.err
	}
	if v.selection == nil {
		if v.selection, err = v.newSelection(); err != nil {
			return err
		}
	}
	s := v.selection // Reading a deferred value, as an input or for the log, drops v.selection.
	results, err := v.compute(s)
	if err != nil {
		return err
	}
	if err := v.publish(s, results); err != nil {
		return err
	}
	v.logWatched()
	return v.checkPointers(s.query)
}

// checkPointers is WithPointerWatch. Only an op that runs through its Do can give two nodes one value, by returning its argument.
func (v *VM) checkPointers(q *query) error {
	if !v.options.WatchPointers {
		return nil
	}
	for _, e := range q.sorted {
		if opaque, ok := e.Op.(interface{ ReturnedArgument() bool }); ok && opaque.ReturnedArgument() {
			return fmt.Errorf("Pointer clash found in value. %v returned its argument", e) // The first sentence is the tape machine's.
		}
	}
	return nil
}

// logWatched gives the values of the nodes in WithWatchlist to the logger of WithLogger.
func (v *VM) logWatched() {
	if v.options.Logger == nil {
		return
	}
	for _, n := range v.nodes {
		if value := n.Value(); value != nil && v.isWatched(n) {
			v.options.Logger.Printf("%v\n"+v.options.ValueFormat, n, value)
		}
	}
}

func (v *VM) isWatched(n *graph.Node) bool {
	o := v.options
	return o.WatchAll || slices.Contains(o.WatchNodes, n) || slices.Contains(o.WatchIDs, gorgonia.NodeID(n.ID()))
}

// Reset does nothing, since every call of RunAll starts afresh.
func (v *VM) Reset() {}

// Let binds a value to an input of the VM's graph, as gorgonia.Let does.
func (v *VM) Let(n *graph.Node, value any) error {
	if err := v.checkMembers(n); err != nil {
		return err
	}
	return gorgonia.Let(n, value)
}

// Set binds to a the value that b has now.
func (v *VM) Set(a, b *graph.Node) error {
	if err := v.checkMembers(a, b); err != nil {
		return err
	}
	value := b.Value()
	if value == nil {
		return fmt.Errorf("node %v has no value", b)
	}
	if deferred, ok := value.(*deferredValue); ok {
		var err error
		if value, err = deferred.OnHost(); err != nil {
			return err
		}
	}
	unexported.Bind(a, value)
	return nil
}

func (v *VM) checkMembers(nodes ...*graph.Node) error {
	if v.err != nil {
		return v.err
	}
	for _, n := range nodes {
		if n == nil {
			return errors.New("a node is nil")
		}
		if !v.has(n) && !slices.Contains(v.source.AllNodes(), n) {
			return fmt.Errorf("node %v does not exist in this graph", n)
		}
	}
	return nil
}

// has reports whether a node is among those that the VM runs.
func (v *VM) has(n *graph.Node) bool {
	i, found := slices.BinarySearchFunc(v.nodes, n, byID)
	return found && v.nodes[i] == n
}

// Prog returns the tape machine's program for the graph, or nil if Gorgonia cannot compile one.
// It is for inspection: eddy runs a program of its own, which [Machine.Explain] shows.
func (v *VM) Prog() interface {
	String() string
	Graph() *gorgonia.ExprGraph
	CPUMemReq() int64
	GPUMemReq() []int64
} {
	return v.tapeProgram().Program
}

// LocMap returns the register of each node in [VM.Prog].
func (v *VM) LocMap() map[*graph.Node]fmt.Stringer { return v.tapeProgram().Registers }

// tapeProgram compiles on first use, because Gorgonia's compiler takes quadratic time.
func (v *VM) tapeProgram() *unexported.Compiled {
	if v.compiled == nil && v.source != nil {
		v.compiled, _ = unexported.Compile(v.source) // It fails only for a graph without inputs, which has no program.
	}
	return cmp.Or(v.compiled, new(unexported.Compiled))
}
