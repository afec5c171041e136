package nn

import (
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Linear is [nodes.Linear], on the last axis.
type Linear struct {
	Name   string
	Out    int
	NoBias bool
	Init   graph.Initialiser // for the weight; the default is [graph.He]
	Weights
}

func (l *Linear) lacksName() bool { return l.Name == "" }

// Apply implements [Layer].
func (l *Linear) Apply(x *graph.Node) *graph.Node {
	return own(l.Name, x, 2, l.fields(l.NoBias), func(o owner) (*graph.Node, error) {
		if l.Out < 1 {
			return nil, fmt.Errorf("Out must be positive, but is %d", l.Out)
		}
		return nodes.Linear(x, o.weight(&l.Weights, l.Init, l.Out, x.Shape()[x.Dims()-1]), o.bias(&l.Weights, l.NoBias, l.Out))
	})
}
