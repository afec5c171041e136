package optim

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// Average is a running average of a graph's parameters, which often does better than their last values.
type Average struct {
	// Update adds the parameters to the average. Fetch it in a run of its own, after a step:
	// in the step's run it would see the parameters from before the step.
	Update *graph.Node
	// Swap exchanges the parameters and their averages. Fetch it before you evaluate or save weights, and again before training goes on.
	Swap *graph.Node
}

// NewAverage adds an average of the parameters that are not frozen. It starts as their values, and the first update
// replaces those. With a decay, such as 0.999, each later update keeps that share of the average. With a decay of 0
// all updates count alike, as in stochastic weight averaging. Running statistics are not averaged.
//
// Its state is named "optim/average/…", and goes into checkpoints as an optimiser's does.
func NewAverage(g *graph.Graph, decay float64) (*Average, error) {
	if !nonNegative(decay) || decay >= 1 {
		return nil, fmt.Errorf("optim: an average's decay must be at least 0 and less than 1, but is %v", decay)
	}
	params, err := g.Exprs(g.Params()...)
	if err := cmp.Or(g.Err(), err); err != nil {
		return nil, err
	}
	if len(params) == 0 {
		return nil, errors.New("optim: the graph has no parameters to average")
	}
	b := builder{Graph: g, prefix: graph.OptimiserPrefix + "average/"}
	count := b.state(graph.OptimiserState, "updates", tensor.Int64)
	earlier := count.Cast(ir.Float64)
	share := earlier.Scalar(1).Div(earlier.Shift(1)) // of the new values
	if decay > 0 {
		share = earlier.Zip(ir.Equal, earlier.Scalar(0)).Zip(ir.Max, earlier.Scalar(1-decay))
	}
	updates := []*graph.Expr{assign(count, count.Shift(1))}
	var swaps []*graph.Node
	for _, p := range params {
		value, _, err := p.Value()
		if err != nil {
			return nil, fmt.Errorf("optim: %w", err)
		}
		copyValue := func(t ir.Tensor, _ *rand.Rand) error { return t.AssignExact(value) }
		node := g.Leaf(graph.OptimiserState, b.prefix+p.Name+"/value", copyValue, p.Node().Dtype(), p.Type.Shape...)
		average := g.Expr(node)
		updates = append(updates, assign(average, average.Add(p.Sub(average).Mul(share.Cast(p.Type.DType)))))
		swaps = append(swaps, g.Try(nodes.Assign(p.Node(), node)), g.Try(nodes.Assign(node, p.Node())))
	}
	update, err := g.Materialise(join(updates...))
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	swap, err := nodes.Join(swaps...)
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	return &Average{Update: update[0], Swap: swap}, nil
}
