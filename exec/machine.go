// Package exec runs graphs. It lowers the nodes that are fetched to the IR, at
// the shapes that are fed, runs named passes, plans memory, and launches kernels
// on a device's stream. Plans are cached, so a steady step only runs kernels.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/graph"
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
	graph    *graph.Graph
	device   device.Device
	checking bool
	profile  *Profile

	mutex     sync.Mutex
	cache     *cache
	idle      []*plan.Workspace
	gradients rederivation
}

// Option configures a machine.
type Option func(*Machine)

// StopAtNaN makes a run fail at the first NaN or infinity, before any update,
// with an error that names the node and the line that built it. It costs time.
func StopAtNaN() Option { return func(m *Machine) { m.checking = true } }

// WithProfile records every kernel of every run.
func WithProfile(p *Profile) Option { return func(m *Machine) { m.profile = p } }

// New returns a machine for a graph, to which nodes may still be added between runs.
func New[G *graph.Graph | *gorgonia.ExprGraph](g G, options ...Option) (*Machine, error) {
	if g == nil {
		return nil, errors.New("exec: the graph is nil")
	}
	m := &Machine{device: cpu.Device{}, cache: newCache()}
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
	for _, option := range options {
		option(m)
	}
	return m, nil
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
	if err != nil {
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

func (m *Machine) run(ctx context.Context, feed Feed, fetch []*graph.Node, results []*tensor.Dense) error {
	q, err := m.query(fetch)
	if err != nil {
		return err
	}
	outputs := make([]ir.Tensor, len(fetch))
	err = m.execute(ctx, q, feed, func(i int, t ir.Type, inputs, others []device.Buffer) (ir.Tensor, error) {
		if results[i] == nil {
			outputs[i], err = values.Alloc(t)
			return outputs[i], err
		}
		given, shared, err := values.Read(results[i])
		if err == nil && (!shared || !given.Equal(t)) {
			err = fmt.Errorf("it needs a contiguous tensor of %v, not this one of %v", t, given.Type)
		}
		if err == nil && (overlaps(given, inputs) || overlaps(given, others)) {
			err = errors.New("its tensor shares memory with an input or with another result")
		}
		return given, err
	})
	for i := 0; i < len(results) && err == nil; i++ {
		if results[i] == nil {
			results[i] = values.Dense(outputs[i], values.Dtype(outputs[i].DType))
		}
	}
	return err
}

// destination supplies the tensor of type t for result i, which may overlap none of the inputs and no other result.
type destination func(i int, t ir.Type, inputs, results []device.Buffer) (ir.Tensor, error)

func overlaps(t ir.Tensor, buffers []device.Buffer) bool {
	return slices.ContainsFunc(buffers, device.HostBuffer(t.Data).Overlaps)
}

func (m *Machine) execute(ctx context.Context, q *query, feed Feed, output destination) error {
	inputs, p, unlock, err := m.prepare(q, feed)
	if err != nil {
		return err
	}
	defer unlock()
	buffers := make([]device.Buffer, 0, len(inputs)+len(q.outputs))
	for i, input := range inputs {
		if m.checking && !input.IsFinite() {
			return fmt.Errorf("%v: %w", q.leaves[i], ErrNotFinite)
		}
		buffers = append(buffers, device.HostBuffer(input.Data))
	}
	for i, v := range p.Program.Outputs {
		t, err := output(i, v.Type, buffers[:len(inputs)], buffers[len(inputs):])
		if err != nil {
			return fmt.Errorf("fetching %v: %w", q.outputs[i], err)
		}
		buffers = append(buffers, device.HostBuffer(t.Data))
	}
	w := m.borrow()
	defer m.giveBack(w)
	return p.Run(ctx, w, buffers[:len(inputs)], buffers[len(inputs):], m.watcher())
}

// prepare binds the leaves and finds their plan, and holds the graph's lock as that plan needs it.
func (m *Machine) prepare(q *query, feed Feed) (inputs []ir.Tensor, p *variant, unlock func(), err error) {
	for exclusive := q.exclusive.Load(); ; exclusive = true {
		lock := m.graph.Lock().RLocker()
		if exclusive {
			lock = m.graph.Lock()
		}
		lock.Lock()
		var writable []bool
		if inputs, writable, err = m.bind(q, feed); err == nil {
			p, err = m.planFor(q, inputs)
		}
		if err == nil {
			err = p.checkTargets(q, writable)
		}
		if err == nil && (exclusive || !p.Exclusive) {
			q.exclusive.Store(p.Exclusive)
			return inputs, p, lock.Unlock, nil
		}
		if lock.Unlock(); err != nil {
			return nil, nil, nil, err
		}
	}
}

func (m *Machine) borrow() *plan.Workspace {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	last := len(m.idle) - 1
	if last < 0 {
		return plan.NewWorkspace(m.device)
	}
	w := m.idle[last]
	m.idle = slices.Delete(m.idle, last, last+1)
	return w
}

func (m *Machine) giveBack(w *plan.Workspace) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.idle = append(m.idle, w)
}

// Close drops the plans and the arenas. The machine makes new ones if it runs again.
func (m *Machine) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, w := range m.idle {
		w.Release()
	}
	m.cache, m.idle = newCache(), nil
	return nil
}
