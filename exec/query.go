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
	leaves    []*graph.Expr // in the order of its programs' input slots
	exclusive atomic.Bool   // whether its last plan needed the graph's lock for writing, as the next one probably will
}

func newQuery(key string, outputs []*graph.Expr) *query {
	outputs = substitute(outputs)
	q := &query{key: key, outputs: outputs, sorted: graph.Sorted(outputs...)}
	q.leaves = slices.DeleteFunc(slices.Clone(q.sorted), func(e *graph.Expr) bool { return e.Op != nil })
	return q
}

// queryKey identifies a list of outputs in the machine's cache.
func queryKey(outputs []*graph.Expr) string {
	key := binary.AppendUvarint([]byte{'q'}, uint64(len(outputs)))
	for _, e := range outputs {
		key = binary.AppendVarint(key, e.Serial())
	}
	return string(key)
}

// query finds or makes the query for some nodes.
func (m *Machine) query(fetch []*graph.Node) (*query, error) {
	if len(fetch) == 0 {
		return nil, errors.New("there is no node to fetch")
	}
	outputs, err := m.graph.Exprs(fetch...)
	if err != nil {
		return nil, err
	}
	key := queryKey(outputs)
	m.mutex.Lock()
	q, cached := m.cache.get(key).(*query)
	m.mutex.Unlock()
	if cached {
		return q, nil
	}
	// This can take long, so it must not hold the mutex that runs with a deadline need.
	if outputs, err = m.gradients.apply(m.graph, outputs); err != nil {
		return nil, err
	}
	q = newQuery(key, outputs)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.cache.put(q.key, q, 16*len(q.sorted))
	return q, nil
}
