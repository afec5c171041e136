// Package exec runs graphs. It lowers the nodes that are fetched to the IR, at the
// shapes that are fed, runs named passes, divides the program between devices, plans
// memory, and launches kernels on streams. Plans are cached, so a steady step only runs kernels.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Feed gives inputs their values for one run. Any shape of the input's rank will
// do, if the ops accept it. An input that is not fed has the value bound to its node.
type Feed map[*graph.Node]gorgonia.Value

// Into maps nodes to the tensors that receive their values.
type Into map[*graph.Node]*tensor.Dense

// Machine runs one graph. It is safe for many goroutines: runs that change
// parameters or state take turns, and all others run side by side.
type Machine struct {
	graph *graph.Graph
	store *mirror.Store // the graph's

	fallback  string // the device of the nodes that have no annotation
	given     []device.Device
	precision device.Precision
	strict    bool
	checking  bool
	watched   faults // the values that stop a run that is checking
	profile   *Profile
	onPlan    func(*Placement)
	shared    bool // Gorgonia reads and writes the leaves between runs, so none stays on a device

	workspaces *plan.Pool
	compiling  singleflight.Group // runs that miss the same plan wait for one compilation
	mutex      sync.Mutex         // guards what follows
	cache      *cache
	gradients  rederivation
}

// New returns a machine for a graph, to which nodes may still be added between runs.
func New[G *graph.Graph | *gorgonia.ExprGraph](g G, options ...Option) (*Machine, error) {
	if g == nil {
		return nil, errors.New("exec: the graph is nil")
	}
	m := &Machine{cache: newCache(), workspaces: new(plan.Pool)}
	switch g := any(g).(type) {
	case *graph.Graph:
		m.graph = g
	case *gorgonia.ExprGraph:
		if all := g.AllNodes(); len(all) > 0 && all[0].Graph() != nil {
			g = all[0].Graph() // a subgraph borrows its nodes
		}
		m.graph = graph.Wrap(g)
	}
	if err := m.graph.Err(); err != nil {
		return nil, err
	}
	m.store = mirror.Of(m.graph.ExprGraph)
	for _, option := range options {
		option(m)
	}
	if err := m.checkOptions(); err != nil {
		return nil, fmt.Errorf("exec: %w", err)
	}
	runtime.AddCleanup(m, func(p *plan.Pool) { _ = p.Close() }, m.workspaces)
	return m, nil
}

func (m *Machine) checkOptions() (err error) {
	switch {
	case slices.Contains(m.given, nil):
		return errors.New("a device is nil")
	case m.precision > device.BFloat16:
		return fmt.Errorf("%v is no precision", m.precision)
	case m.fallback != "":
		_, err = m.open(m.fallback)
	}
	return err
}

// Eval computes one node, in one call. It plans anew each time, so it is for tests and debugging.
func Eval(n *graph.Node, feed Feed) (*tensor.Dense, error) {
	g, err := graph.Of(n)
	if err != nil {
		return nil, err
	}
	m, err := New(g)
	if err != nil {
		return nil, err
	}
	results, err := m.Run(context.Background(), feed, n)
	if err := errors.Join(err, m.workspaces.Close()); err != nil {
		return nil, err
	}
	return results[0], nil
}

// Run computes any nodes, and returns their values in new tensors. A run that fails or
// is cancelled has changed nothing: once its first update has started, it finishes.
func (m *Machine) Run(ctx context.Context, feed Feed, fetch ...*graph.Node) ([]*tensor.Dense, error) {
	results := make([]*tensor.Dense, len(fetch))
	if err := m.run(ctx, feed, fetch, results); err != nil {
		return nil, err
	}
	return results, nil
}

// RunInto is [Machine.Run] without allocating tensors: it fills those in into.
// An entry that is nil gets a new one, which the next call then reuses.
func (m *Machine) RunInto(ctx context.Context, feed Feed, into Into) error {
	if _, ok := into[nil]; ok {
		return errors.New("a node is nil")
	}
	fetch := slices.SortedFunc(maps.Keys(into), byID)
	results := make([]*tensor.Dense, len(fetch))
	for i, n := range fetch {
		results[i] = into[n]
	}
	if err := m.run(ctx, feed, fetch, results); err != nil {
		return err
	}
	for i, n := range fetch {
		into[n] = results[i]
	}
	return nil
}

func byID(a, b *graph.Node) int { return cmp.Compare(a.ID(), b.ID()) }

// run fills the results that are given, and allocates those that are nil.
func (m *Machine) run(ctx context.Context, feed Feed, fetch []*graph.Node, results []*tensor.Dense) error {
	q, err := m.query(fetch)
	if err != nil {
		return err
	}
	outputs := make([]ir.Tensor, len(fetch))
	output := func(i int, t ir.Type, _ device.Remote, inputs, others []device.Buffer) (_ device.Buffer, err error) {
		if results[i] == nil {
			outputs[i], err = values.Alloc(t)
		} else {
			outputs[i], err = checkGivenResult(results[i], t, inputs, others)
		}
		return device.HostBuffer(outputs[i].Data), err
	}
	if err := m.execute(ctx, request{query: q}, feed, output); err != nil {
		return err
	}
	for i, t := range outputs {
		if results[i] == nil {
			results[i] = values.Dense(t, values.Dtype(t.DType))
		}
	}
	return nil
}

// checkGivenResult returns the memory of a caller's tensor, if kernels can write a result of type t straight into it.
func checkGivenResult(result *tensor.Dense, t ir.Type, inputs, others []device.Buffer) (ir.Tensor, error) {
	given, shared, err := values.Read(result)
	switch {
	case err != nil:
		return given, err
	case !shared || !given.Equal(t):
		return given, fmt.Errorf("it needs a contiguous tensor of %v, not this one of %v", t, given.Type)
	case overlaps(given, inputs) || overlaps(given, others):
		return given, errors.New("its tensor shares memory with an input or with another result")
	}
	return given, nil
}

// overlaps reports whether a tensor shares a byte with any of the buffers.
func overlaps(t ir.Tensor, buffers []device.Buffer) bool {
	return slices.ContainsFunc(buffers, device.HostBuffer(t.Data).Overlaps)
}

// Close drops the plans, frees the streams and the arenas, and does [graph.Graph.Sync]. The machine makes new ones if it runs again.
func (m *Machine) Close() error {
	m.mutex.Lock()
	m.cache = newCache()
	m.mutex.Unlock()
	return errors.Join(m.workspaces.Close(), m.graph.Sync())
}
