package exec

import (
	"fmt"
	"io"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// Explain writes the program for a run as it stands after each pass, and then its [Placement].
func (m *Machine) Explain(w io.Writer, feed Feed, fetch ...*graph.Node) error {
	var text []byte
	placement, err := m.inspect(feed, fetch, func(r request) (*variant, error) {
		return m.compile(r, func(pass string, after *ir.Program) { text = fmt.Appendf(text, "== %s\n%v\n", pass, after) })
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

func (m *Machine) inspect(feed Feed, fetch []*graph.Node, find func(request) (*variant, error)) (_ *Placement, err error) {
	var r request
	if r.query, err = m.query(fetch); err != nil {
		return nil, err
	}
	m.graph.Lock().RLock()
	defer m.graph.Lock().RUnlock()
	if r.inputs, err = m.bind(r.query, feed); err != nil {
		return nil, err
	}
	v, err := find(r)
	if err != nil {
		return nil, err
	}
	return newPlacement(v), nil
}
