package models

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// target is true flow, which is 0 where it is unknown, and the share of each cell in which it is known.
// Pooling both alike keeps that so. A nil valid means that all is known.
type target struct{ flow, valid *graph.Node }

// mean is the flow averaged over the known part of each cell.
func (t target) mean(g *graph.Graph) *graph.Node {
	if t.valid == nil {
		return t.flow
	}
	return g.Try(nodes.Div(t.flow, g.Try(nodes.Clamp(t.valid, 1e-9, math.MaxFloat32))))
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

// pooledLike is the target on the grid of like, in the same unit.
func (t target) pooledLike(g *graph.Graph, like *graph.Node) target {
	t.flow = g.Try(nodes.AvgPool2D(t.flow, nodes.PoolOptions{Like: like}))
	if t.valid != nil {
		t.valid = g.Try(nodes.AvgPool2D(t.valid, nodes.PoolOptions{Like: like}))
	}
	return t
}

// MultiScaleLoss is FlowNet's: the end-point error at each level against the
// pooled truth, summed over pixels, weighted, and averaged over the batch.
func MultiScaleLoss(g *graph.Graph, flows []*graph.Node, truth *graph.Node) *graph.Node {
	return multiScaleLoss(g, flows, target{flow: truth})
}

func multiScaleLoss(g *graph.Graph, flows []*graph.Node, truth target) *graph.Node {
	var terms []*graph.Node
	for i, weight := range []float64{0.005, 0.01, 0.02, 0.08, 0.32} {
		level := truth.pooledLike(g, flows[i])
		distance := g.Try(nodes.Norm(g.Try(nodes.Sub(flows[i], level.mean(g))), nodes.ReduceOptions{Axes: []int{1}, Keep: true}))
		if level.valid != nil {
			distance = g.Try(nodes.Mul(distance, g.Try(nodes.Sign(level.valid))))
		}
		perPair := g.Try(nodes.Sum(distance, nodes.ReduceOptions{Axes: []int{1, 2, 3}}))
		terms = append(terms, g.Try(nodes.Scale(g.Try(nodes.Mean(perPair, nodes.ReduceOptions{})), weight)))
	}
	return sum(g, terms)
}

func sum(g *graph.Graph, terms []*graph.Node) *graph.Node {
	total := terms[0]
	for _, term := range terms[1:] {
		total = g.Try(nodes.Add(total, term))
	}
	return total
}
