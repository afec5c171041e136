package models

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/flownets"
	"github.com/eddy/eddy/nodes"
)

// target is true flow, which is 0 where it is unknown, and the share of each cell in which it is known.
// Pooling both alike keeps that so.
type target struct{ flow, valid *graph.Node }

// mean is the flow averaged over the known part of each cell.
func (t target) mean(g *graph.Graph) *graph.Node {
	return flownets.MeanOfKnown(g, t.flow, t.valid)
}

// coarser is the target on cells twice as wide, in units of those cells.
func (t target) coarser(b builder) target {
	return target{b.scale(b.halve(t.flow), 0.5), b.halve(t.valid)}
}

// robustError grows as the root of each cell's end-point error, so that hopeless cells do not drown out the rest.
func (t target) robustError(b builder, flow *graph.Node) *graph.Node {
	const knee = 0.25 // up to which it is nearly linear
	total := func(x *graph.Node) *graph.Node { return b.Try(nodes.Sum(x, nodes.ReduceOptions{})) }
	distance := b.Try(nodes.Norm(b.sub(flow, t.mean(b.Graph)), nodes.ReduceOptions{Axes: []int{1}, Keep: true}))
	errors := b.shift(b.Try(nodes.Sqrt(b.shift(distance, knee))), -math.Sqrt(knee))
	return b.div(total(b.mul(errors, t.valid)), b.shift(total(t.valid), 1e-9))
}

func sum(g *graph.Graph, terms []*graph.Node) *graph.Node {
	total := terms[0]
	for _, term := range terms[1:] {
		total = g.Try(nodes.Add(total, term))
	}
	return total
}
