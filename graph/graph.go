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
	mutex      sync.Mutex
	exprs      map[weak.Pointer[Node]]*Expr
	read       int // how many of the graph's nodes have an expression
	removed    int // how many nodes Gorgonia had removed when they were read
	batchNorms int // how many of those nodes are Gorgonia's BatchNorm
	leaves     []*Expr
	names      map[string]bool

	err      error
	poisoned bool // the graph only carries err, on behalf of a node that could not be built
	seed     uint64
	scope    Origin
	training *Expr
	live     []live
	edits    int // how often an annotation or a role has changed

	layerModes sync.Map // a layer's name → the bool that [Graph.SetLayerTraining] was given
}

var allNotes sync.Map // weak.Pointer[gorgonia.ExprGraph] → *notes

// New returns an empty graph.
func New() *Graph { return Wrap(gorgonia.NewGraph()) }

// Wrap gives access to a graph that Gorgonia made. All wrappers of a graph are equivalent.
func Wrap(g *gorgonia.ExprGraph) *Graph {
	key := weak.Make(g)
	if found, ok := allNotes.Load(key); ok {
		return &Graph{g, found.(*notes)}
	}
	fresh := &notes{exprs: map[weak.Pointer[Node]]*Expr{}, names: map[string]bool{}}
	found, raced := allNotes.LoadOrStore(key, fresh)
	if !raced {
		runtime.AddCleanup(g, allNotes.Delete, any(key))
	}
	return &Graph{g, found.(*notes)}
}
