package exec

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/eddy/eddy/graph"
)

// query is a list of nodes to fetch, with all that they depend on.
type query struct {
	key       string
	outputs   []*graph.Expr
	sorted    []*graph.Expr
	leaves    []*graph.Expr // the slots of its programs
	exclusive atomic.Bool   // whether its last plan was: a guess at the lock that the next one needs
}

func newQuery(key string, outputs []*graph.Expr) *query {
	q := &query{key: key, outputs: outputs, sorted: graph.Sorted(outputs...)}
	q.leaves = slices.DeleteFunc(slices.Clone(q.sorted), func(e *graph.Expr) bool { return e.Op != nil })
	return q
}

func (m *Machine) query(fetch []*graph.Node) (*query, error) {
	if len(fetch) == 0 {
		return nil, errors.New("there is no node to fetch")
	}
	outputs, err := m.graph.Exprs(fetch...)
	if err != nil {
		return nil, err
	}
	key := binary.AppendUvarint([]byte{'q'}, uint64(len(outputs)))
	for _, e := range outputs {
		key = binary.AppendVarint(key, e.Serial())
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if q, ok := m.cache.get(string(key)).(*query); ok {
		return q, nil
	}
	if outputs, err = m.gradients.apply(m.graph, outputs); err != nil {
		return nil, err
	}
	q := newQuery(string(key), outputs)
	m.cache.put(q.key, q, 16*len(q.sorted))
	return q, nil
}
