package nn

import (
	"cmp"
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
)

// Embedding replaces each integer of its input by a row of its weight, on a new last axis. An integer out of range fails the run.
type Embedding struct {
	Name       string
	Count, Out int               // the weight's rows, and their length
	Dtype      tensor.Dtype      // the default is float32
	Init       graph.Initialiser // the default is a standard normal
	Weight     *graph.Node
}

func (e *Embedding) lacksName() bool { return e.Name == "" }

// Apply implements [Layer].
func (e *Embedding) Apply(x *graph.Node) *graph.Node {
	return own(e.Name, x, 0, []**graph.Node{&e.Weight}, func(o owner) (*graph.Node, error) {
		if min(e.Count, e.Out) < 1 {
			return nil, fmt.Errorf("Count and Out must be positive, but are %d and %d", e.Count, e.Out)
		}
		init := e.Init
		if init == nil {
			init = graph.Normal(1)
		}
		o.dtype = cmp.Or(e.Dtype, tensor.Float32)
		weight, indices := Of(o.leaf(&e.Weight, graph.Parameter, "weight", init, e.Count, e.Out)), Of(x)
		return weight.IndexSelect(indices.Reshape(-1), 0).Reshape(indices.Shape(), e.Out).node, nil
	})
}
