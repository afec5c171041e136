// Package optim builds optimisers as part of the graph: one run computes the
// loss, the gradients and the rate, and updates the parameters in place.
package optim

import (
	"errors"
	"fmt"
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

	// Rate and Decay serve all the graph's parameters that are not frozen and in no group.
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
func Minimise(loss *graph.Node, o Options) (*Optimiser, error) {
	g, err := graph.Of(loss)
	if err != nil {
		return nil, err
	}
	members, err := o.members(g)
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	b := builder{Graph: g, Options: o, prefix: graph.OptimiserPrefix}
	if slices.ContainsFunc(g.Leaves(graph.OptimiserState), func(n *graph.Node) bool { return n.Name() == b.prefix+"steps" }) {
		b.prefix = fmt.Sprintf("%s%d/", b.prefix, len(g.Leaves(graph.OptimiserState)))
	}
	exprs, err := b.build(loss, members)
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	built, err := g.Materialise(exprs...)
	if err != nil {
		return nil, fmt.Errorf("optim: %w", err)
	}
	return &Optimiser{built[0], built[1], built[2], built[3]}, nil
}

// member is one parameter under training.
type member struct {
	param       *graph.Expr
	rate, decay float64
}

func (o Options) members(g *graph.Graph) ([]member, error) {
	if !nonNegative(o.ClipNorm, o.ClipValue, float64(o.Accumulate)) {
		return nil, errors.New("ClipNorm, ClipValue and Accumulate cannot be negative")
	}
	groups := slices.Clone(o.Groups)
	if o.Rate != 0 || len(groups) == 0 {
		rest := slices.DeleteFunc(g.Params(), func(n *graph.Node) bool {
			return slices.ContainsFunc(o.Groups, func(group Group) bool { return slices.Contains(group.Params, n) })
		})
		groups = append(groups, Group{rest, o.Rate, o.Decay})
	}
	var members []member
	seen := map[*graph.Expr]bool{}
	for _, group := range groups {
		if group.Rate == 0 || !nonNegative(group.Rate, group.Decay) {
			return nil, fmt.Errorf("Rate must be positive and Decay not negative, but they are %v and %v", group.Rate, group.Decay)
		}
		params, err := g.Exprs(group.Params...)
		if err != nil {
			return nil, err
		}
		for _, p := range params {
			if p.Op != nil || seen[p] {
				return nil, fmt.Errorf("%v is no parameter, or is listed twice", p)
			}
			if seen[p] = true; p.Role != graph.Frozen {
				members = append(members, member{p, group.Rate, group.Decay})
			}
		}
	}
	if len(members) == 0 {
		return nil, errors.New("there are no parameters to train")
	}
	return members, nil
}

// nonNegative is false for NaN and infinity too.
func nonNegative(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v*0 != 0 })
}
