// Package graph builds models as ordinary Gorgonia graphs: named inputs and
// parameters, device annotations, the op registry and checkpoints.
//
// A graph is built by one goroutine at a time. Once built, many may run it.
package graph

import (
	"runtime"
	"sync"
	"weak"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/mirror"
)

// Node is Gorgonia's node.
type Node = gorgonia.Node

// Graph is a Gorgonia graph with what eddy knows about it.
type Graph struct {
	*gorgonia.ExprGraph
	*notes
}

// notes is what Gorgonia has no field for. It refers to nodes only weakly, so
// that the table of all notes keeps no graph alive.
type notes struct {
	mutex   sync.Mutex
	exprs   map[weak.Pointer[Node]]*Expr
	read    int // how many of the graph's nodes have an expression
	removed int // and how many it had lost by then
	leaves  []*Expr
	names   map[string]bool

	err      error
	poisoned bool // the graph only carries err, on behalf of a node that could not be built
	seed     uint64
	scope    Origin
	training *Expr
	live     []live
	edits    int // of annotations and roles

	values  sync.RWMutex
	mirrors *mirror.Store
}

var allNotes sync.Map // weak.Pointer[gorgonia.ExprGraph] → *notes

// New returns an empty graph.
func New() *Graph { return Wrap(gorgonia.NewGraph()) }

// Wrap gives access to a graph that Gorgonia made. All wrappers of a graph are equivalent.
func Wrap(g *gorgonia.ExprGraph) *Graph {
	key := weak.Make(g)
	found, ok := allNotes.Load(key)
	if !ok {
		if found, ok = allNotes.LoadOrStore(key, &notes{exprs: map[weak.Pointer[Node]]*Expr{}, names: map[string]bool{}, mirrors: new(mirror.Store)}); !ok {
			runtime.AddCleanup(g, forget, key)
		}
	}
	return &Graph{g, found.(*notes)}
}

func forget(key weak.Pointer[gorgonia.ExprGraph]) {
	found, _ := allNotes.LoadAndDelete(key)
	found.(*notes).mirrors.Drop()
}
