package nodes

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Dropout, in training mode, zeroes each element with a probability and scales the
// others to keep the mean. In evaluation mode it is x. Its draws follow from the
// graph's seed and from a count of runs, which checkpoints hold as "dropout/N".
func Dropout(x *Node, rate float64) (*Node, error) {
	g, err := graph.Of(x)
	if err != nil {
		return nil, err
	}
	if valid := rate >= 0 && rate < 1; !valid {
		return nil, fmt.Errorf("dropout: the rate must be at least 0 and less than 1, but is %v", rate)
	}
	name := g.FreshName(graph.DropoutPrefix)
	return graph.Build(func(in []*expr) *expr {
		x, runs, training := in[0], in[1], in[2]
		noise := runs.Apply(op.Random{Seed: g.Rand(name).Uint64()}, x.Shape())
		mask := noise.Zip(ir.AtLeast, noise.Scalar(rate)).Cast(x.Type.DType)
		// Gorgonia's machines assign at once, so the next count must wait until this one has been used.
		next := runs.Shift(1).Apply(op.After{}, mask)
		mask = mask.Apply(op.After{}, runs.Update(ir.Assign{}, next, training))
		return x.Gate(mask).Scale(1/(1-rate)).Apply(op.If{}, x, training)
	}, x, g.Leaf(graph.State, name, graph.Zeros, tensor.Int64), g.Training())
}
