// Package optim builds optimisers as part of the graph: one run computes the
// loss, the gradients and the rate, and updates the parameters in place.
package optim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eddy/eddy/graph"
)

// Group is parameters that share a rate and a decay.
type Group struct {
	Params []*graph.Node
	Rate   float64
	Decay  float64
}

// Options says how to minimise.
type Options struct {
	Method Method // the default is Adam{}

	// Rate and Decay apply to all the graph's parameters that are not frozen and in no group.
	// With groups and no Rate, only the groups are trained.
	Rate, Decay float64
	Groups      []Group

	Schedule   Schedule // multiplies every rate
	ClipNorm   float64  // scales the gradients down together, to at most this Euclidean length
	ClipValue  float64  // limits each element of a gradient, before ClipNorm
	Accumulate int      // averages the gradients of this many runs for each update

	Gradients Gradients // the default is autodiff.Gradients
}

// Gradients differentiates a loss. Package dist has one that sums over processes.
type Gradients func(loss *graph.Expr, params []*graph.Expr) ([]*graph.Expr, error)

// Optimiser is the nodes that [Minimise] adds.
type Optimiser struct {
	Step     *graph.Node // fetch it to take a step; all else in that run sees the parameters before it
	Steps    *graph.Node // the updates so far, an int64 of state
	Factor   *graph.Node // the schedule's value, a float64
	GradNorm *graph.Node // the length of all the gradients together, before ClipNorm; a float64
}

// Minimise adds a training step for a loss. Its state is named "optim/…", and goes into checkpoints.
//
// A step leaves a parameter and its state alone if it is frozen, or has no gradient: that is, if the loss
// does not depend on it, or does so only through a branch that the run does not take.
func Minimise(loss *graph.Node, o Options) (*Optimiser, error) {
	g, err := graph.Of(loss)
	if err != nil {
		return nil, err
	}
	if !nonNegative(o.ClipNorm, o.ClipValue, float64(o.Accumulate)) {
		return nil, errors.New("optim: ClipNorm, ClipValue and Accumulate cannot be negative")
	}
	members, err := o.findMembers(g)
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	optimiser, err := builder{Graph: g, Options: o, prefix: statePrefix(g), members: members}.build(loss)
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	return optimiser, nil
}

// statePrefix starts the names of a new optimiser's state. Each after a graph's first has a number in it.
func statePrefix(g *graph.Graph) string {
	state := g.Leaves(graph.OptimiserState)
	if slices.ContainsFunc(state, func(n *graph.Node) bool { return n.Name() == graph.OptimiserPrefix+"steps" }) {
		return fmt.Sprintf("%s%d/", graph.OptimiserPrefix, len(state))
	}
	return graph.OptimiserPrefix
}

// nonNegative reports whether all the values are finite and at least 0.
func nonNegative(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v < 0 || math.IsNaN(v) || math.IsInf(v, 0) })
}
