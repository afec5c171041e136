package exec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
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

// bind finds each leaf's value, and whether an update can change it in place.
func (m *Machine) bind(q *query, feed Feed) (inputs []ir.Tensor, writable []bool, err error) {
	for n := range feed {
		if n == nil || n.Graph() != m.graph.ExprGraph || n.Op() != nil {
			return nil, nil, errors.New("only the inputs and the parameters of the machine's graph can be fed")
		}
	}
	inputs, writable = make([]ir.Tensor, len(q.leaves)), make([]bool, len(q.leaves))
	for i, leaf := range q.leaves {
		if value, fed := feed[leaf.Node()]; fed {
			if inputs[i], _, err = values.Read(value); err != nil {
				return nil, nil, fmt.Errorf("feeding %v: %w", leaf, err)
			}
		} else if inputs[i], writable[i], err = leaf.Value(); err != nil {
			return nil, nil, err
		}
		got, want := inputs[i].Type, leaf.Type
		if got.DType != want.DType || len(got.Shape) != len(want.Shape) || leaf.Role != graph.Input && !got.Equal(want) {
			return nil, nil, fmt.Errorf("%v is %v, but its value is %v", leaf, want, got)
		}
	}
	return inputs, writable, nil
}
