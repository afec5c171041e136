package graph

import (
	"fmt"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/op"
)

// live stands for a built-in whose attributes can change after it is built: UnsafeLet moves
// a slice, Log turns a softmax into its logarithm, and SetTraining switches a dropout's mode.
type live struct{ current func() op.Op }

func (l live) Name() string                         { return l.current().Name() }
func (l live) Lower(args []op.Arg) (op.Call, error) { return l.current().Lower(args) }

// Current returns the op that the built-in is now, which no later change affects.
func (l live) Current() op.Op { return l.current() }

// follow returns an op that translates the built-in's attributes anew whenever it is used.
func (b builtin) follow[Attributes any](translate func(now Attributes) op.Op) op.Op {
	theirs := b.node.Op() // The closure must not hold the node, which would keep its graph alive.
	l := live{func() op.Op { return translate(unexported.Op(theirs).(Attributes)) }}
	b.live = append(b.live, l)
	return l
}

// Revision changes whenever an annotation, a role or a built-in's attributes do, which outdates the plans for the graph.
func (g *Graph) Revision() string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var text []byte
	if g.edits > 0 {
		text = fmt.Append(text, g.edits, " ")
	}
	for _, l := range g.live {
		text = fmt.Append(text, l.current())
	}
	return string(text)
}

func init() {
	Register(func(l live, b Backward, arg int) *Expr {
		if _, ok := l.current().(op.Slice); ok {
			return b.Adjoint(l, arg) // The adjoint is of l, so that it follows the slice's bounds too.
		}
		return b.Gradient(l.current(), arg)
	})
}
