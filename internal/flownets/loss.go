package flownets

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Loss is the end-point error at each level against the pooled truth, summed over pixels, weighted, and averaged
// over the batch. valid is 1 where the truth is known, and 0 elsewhere, as the truth is. Nil means that all is known.
func Loss(g *graph.Graph, flows []*graph.Node, truth, valid *graph.Node) (total *graph.Node) {
	for i, weight := range []float64{0.005, 0.01, 0.02, 0.08, 0.32} {
		pool := func(x *graph.Node) *graph.Node { return g.Try(nodes.AvgPool2D(x, nodes.PoolOptions{Like: flows[i]})) }
		target := pool(truth)
		var known *graph.Node
		if valid != nil {
			known = pool(valid)
			target = MeanOfKnown(g, target, known)
		}
		distance := g.Try(nodes.Norm(g.Try(nodes.Sub(flows[i], target)), nodes.ReduceOptions{Axes: []int{1}, Keep: true}))
		if valid != nil {
			distance = g.Try(nodes.Mul(distance, g.Try(nodes.Sign(known))))
		}
		perPair := g.Try(nodes.Sum(distance, nodes.ReduceOptions{Axes: []int{1, 2, 3}}))
		term := g.Try(nodes.Scale(g.Try(nodes.Mean(perPair, nodes.ReduceOptions{})), weight))
		if i == 0 {
			total = term
		} else {
			total = g.Try(nodes.Add(total, term))
		}
	}
	return total
}

// MeanOfKnown turns pooled flow, in which unknown pixels counted as 0, into the mean over each cell's known share.
func MeanOfKnown(g *graph.Graph, pooled, known *graph.Node) *graph.Node {
	return g.Try(nodes.Div(pooled, g.Try(nodes.Clamp(known, 1e-9, math.MaxFloat32))))
}
