package exec

import (
	"context"
	"fmt"
	"io"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// Explain writes the program for a run as it stands after each pass, and then its [Placement].
func (m *Machine) Explain(w io.Writer, feed Feed, fetch ...*graph.Node) error {
	var text []byte
	placement, err := m.inspect(feed, fetch, func(ctx context.Context, r request) (*variant, error) {
		c, err := m.newCompilation(ctx, r)
		if err != nil {
			return nil, err
		}
		return c.finish(func(pass string, after *ir.Program) { text = fmt.Appendf(text, "== %s\n%v\n", pass, after) })
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%v", text, placement)
	return err
}

// Placement plans a run without running it, and says what is to run where.
func (m *Machine) Placement(feed Feed, fetch ...*graph.Node) (*Placement, error) {
	return m.inspect(feed, fetch, m.planFor)
}

// inspect gets a request's plan from find, without running it.
func (m *Machine) inspect(feed Feed, fetch []*graph.Node, find func(context.Context, request) (*variant, error)) (_ *Placement, err error) {
	var r request
	if r.query, err = m.query(fetch); err != nil {
		return nil, err
	}
	m.store.RLock()
	defer m.store.RUnlock()
	if r.inputs, err = m.bind(r.query, feed); err != nil {
		return nil, err
	}
	v, err := find(context.Background(), r)
	if err != nil {
		return nil, err
	}
	return newPlacement(v), nil
}
