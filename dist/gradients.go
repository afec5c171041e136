package dist

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
	"github.com/eddy/eddy/optim"
)

// bucketBytes is the size from which a message is worth its latency. A gradient that large travels alone, with no copy.
const bucketBytes = 1 << 20

// Gradients is for [optim.Options]: it sums the gradients of all ranks' losses, this one's times a weight, such as its
// share of the batch. Each bucket of them is summed, on a stream of its own if there is a second core, while the backward pass finds the next.
func (w *World) Gradients(weight float64) optim.Gradients {
	if w.size == 1 && weight == 1 {
		return autodiff.Gradients
	}
	return func(loss *graph.Expr, params []*graph.Expr) ([]*graph.Expr, error) {
		gradients, err := autodiff.Gradients(loss.Scale(weight), params)
		if err != nil || w.size == 1 {
			return gradients, err
		}
		// MPI spins until every rank's call has a core, so on one core it would only hold up the backward pass.
		sum, on := allReduce{world: w, inline: runtime.GOMAXPROCS(0) == 1}, network{}.Name()
		if sum.inline {
			on = "cpu"
		}
		for _, bucket := range buckets(gradients) {
			parts := make([]*graph.Expr, len(bucket))
			for i, member := range bucket {
				parts[i] = gradients[member]
			}
			sums, offset := graph.NewExpr(sum, parts...), 0
			(&graph.Origin{Device: on}).Stamp(sums)
			for _, member := range bucket {
				shape := params[member].Type.Shape
				gradients[member] = sums.Apply(op.Slice{Start: offset, End: offset + shape.Size(), Step: 1}).Reshape(shape...)
				params[member].GradientOrigin().Stamp(gradients[member])
				offset += shape.Size()
			}
		}
		return gradients, nil
	}
}

// buckets groups gradients of one element type by their places in the list, in the order in which they become ready.
func buckets(gradients []*graph.Expr) (full [][]int) {
	order := make([]int, len(gradients))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gradients[a].Serial(), gradients[b].Serial()) })
	var open [ir.Float64 + 1][]int
	var bytes [ir.Float64 + 1]int
	for _, i := range order {
		t := gradients[i].Type
		if t.Bytes() >= bucketBytes {
			full = append(full, []int{i})
			continue
		}
		open[t.DType] = append(open[t.DType], i)
		if bytes[t.DType] += t.Bytes(); bytes[t.DType] >= bucketBytes {
			full, open[t.DType], bytes[t.DType] = append(full, open[t.DType]), nil, 0
		}
	}
	return slices.DeleteFunc(append(full, open[:]...), func(bucket []int) bool { return bucket == nil })
}
