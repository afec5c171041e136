package flownets

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// Loss is the end-point error at each level against the pooled truth, summed over pixels, weighted, and averaged
// over the batch. valid is 1 where the truth is known, and 0 elsewhere, as the truth is. Nil means that all is known.
func Loss(_ *graph.Graph, flows []*graph.Node, truth, valid *graph.Node) *graph.Node {
	var terms []nn.Value
	for i, weight := range []float64{0.005, 0.01, 0.02, 0.08, 0.32} {
		flow, level := nn.Of(flows[i]), nodes.PoolOptions{Like: flows[i]}
		target := nn.Of(truth).AvgPool2D(level)
		var distance nn.Value
		if valid == nil {
			distance = flow.Sub(target).NormKeep(1)
		} else {
			known := nn.Of(valid).AvgPool2D(level)
			distance = flow.Sub(MeanOfKnown(target, known)).NormKeep(1).Mul(known.Sign())
		}
		terms = append(terms, distance.Sum(1, 2, 3).Mean().Mul(weight))
	}
	return nn.Stack(0, terms...).Sum().Node()
}

// MeanOfKnown turns pooled flow, in which unknown pixels counted as 0, into the mean over each cell's known share.
func MeanOfKnown(pooled, known nn.Value) nn.Value {
	return pooled.Div(known.Clamp(1e-9, math.MaxFloat32))
}
