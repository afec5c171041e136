package dist

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/presence"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
	"github.com/eddy/eddy/optim"
)

// bucketBytes is the size from which a message is worth its latency. A gradient that large travels alone, with no copy.
const bucketBytes = 1 << 20

// Gradients is for [optim.Options]. It sums the gradients of all ranks' losses, this one's times a weight.
// Every rank must build the optimiser, since the ranks then tell each other their weights.
//
// Weights that add up to 1 are the ranks' shares of one batch, in the order of the ranks, and the step is that of
// one process on the whole batch: see [World.BatchGradients]. The batch is taken to be in the first input that has an axis,
// and in the others whose first axis is as long. Inputs with a bound value count only if all have one.
// With any other weights, each rank's loss is its own.
func (w *World) Gradients(weight float64) optim.Gradients { return w.BatchGradients(weight, nil) }

// BatchGradients is [World.Gradients] for a batch that is fed to these inputs, along their first axes.
//
// In a run that includes the step, each sum, mean or extreme over the batch covers all ranks' samples, and
// each rank draws its own part of a dropout's mask. Other runs involve no other rank, and stay as they are.
func (w *World) BatchGradients(weight float64, inputs []*graph.Node) optim.Gradients {
	if w.size == 1 && weight == 1 {
		return autodiff.Gradients
	}
	return func(loss *graph.Expr, params []*graph.Expr) ([]*graph.Expr, error) {
		share, isShare, err := w.findShare(weight)
		if err != nil {
			return nil, err
		}
		sums := newSummer(w)
		var substitutes map[*graph.Expr]*graph.Expr
		if isShare {
			substitutes, err = overWholeBatch(loss, batchInputs(loss, params, inputs), share, sums)
			if err != nil {
				return nil, err
			}
			loss = cmp.Or(substitutes[loss], loss)
		}
		gradients, err := autodiff.Gradients(loss.Scale(weight), params)
		if err != nil || w.size == 1 {
			return gradients, err
		}
		sumGradients(gradients, presence.Of(loss, gradients), params, substitutes, sums)
		return gradients, nil
	}
}

// share is a rank's part of a batch, in fractions of the whole.
type share struct{ before, own float64 }

// findShare exchanges the ranks' weights, and reports whether they are the shares of one batch.
func (w *World) findShare(weight float64) (s share, isShare bool, err error) {
	weights := make([]float64, w.size)
	weights[w.rank] = weight
	err = w.Sum(weights)
	total := 0.0
	for rank, other := range weights {
		if rank == w.rank {
			s = share{before: total, own: weight}
		}
		total += other
	}
	return s, math.Abs(total-1) < 1e-6 && slices.Min(weights) >= 0, err
}

// batchInputs returns those of the named inputs that lie under a loss. If none are named, it finds them as [World.Gradients] says.
func batchInputs(loss *graph.Expr, params []*graph.Expr, named []*graph.Node) []*graph.Expr {
	leaves := slices.DeleteFunc(graph.Sorted(loss), func(e *graph.Expr) bool { return e.Op != nil || len(e.Type.Shape) == 0 })
	if len(named) > 0 {
		return slices.DeleteFunc(leaves, func(e *graph.Expr) bool { return !slices.Contains(named, e.Node()) })
	}
	inputs := slices.DeleteFunc(leaves, func(e *graph.Expr) bool { return e.Role != graph.Input || slices.Contains(params, e) })
	hasValue := func(e *graph.Expr) bool { return e.Node().Value() != nil }
	if unbound := slices.DeleteFunc(slices.Clone(inputs), hasValue); len(unbound) > 0 {
		inputs = unbound
	}
	if len(inputs) == 0 {
		return nil
	}
	samples := inputs[0].Type.Shape[0]
	return slices.DeleteFunc(inputs, func(e *graph.Expr) bool { return e.Type.Shape[0] != samples })
}

// bucketSum is an [allReduce] of gradients. A run that includes one computes all else on the whole batch too.
//
// Its last arguments are the conditions under which some of the gradients are present. The ranks must
// agree on those, or some would update a parameter that others leave alone.
type bucketSum struct {
	allReduce
	substitutes map[*graph.Expr]*graph.Expr
	conditions  int
}

// Substitute tells the executor what stands for an expression in a run that includes the sum, or returns nil.
func (b bucketSum) Substitute(e *graph.Expr) *graph.Expr { return b.substitutes[e] }

func (b bucketSum) Lower(args []op.Arg) (op.Call, error) {
	parts := len(args) - b.conditions
	for _, condition := range args[parts:] {
		holds, err := condition.Read()
		if err != nil {
			return op.Call{}, err
		}
		b.purpose += fmt.Sprint(holds)
	}
	return b.allReduce.Lower(args[:parts])
}

// sumGradients replaces each gradient by its sum over the ranks. One that is absent stays so.
func sumGradients(gradients []*graph.Expr, present []*presence.Condition, params []*graph.Expr, substitutes map[*graph.Expr]*graph.Expr, sums *summer) {
	for _, bucket := range buckets(gradients, present) {
		var parts, conditions []*graph.Expr
		for _, i := range bucket {
			parts = append(parts, gradients[i])
			if present[i].Varies() {
				conditions = append(conditions, present[i].Expr())
			}
		}
		summed := graph.NewExpr(bucketSum{sums.next(), substitutes, len(conditions)}, append(parts, conditions...)...)
		sums.place(summed)
		offset := 0
		for _, i := range bucket {
			shape := params[i].Type.Shape
			gradients[i] = summed.Apply(op.Slice{Start: offset, End: offset + shape.Size(), Step: 1}).Reshape(shape...)
			if present[i].Varies() {
				gradients[i] = gradients[i].Apply(op.If{}, params[i].Full(0), present[i].Expr())
			}
			params[i].GradientOrigin().Stamp(gradients[i])
			offset += shape.Size()
		}
	}
}

// buckets groups the indices of gradients that have one element type, in the order in which
// the gradients become ready. It leaves out those that are never present.
func buckets(gradients []*graph.Expr, present []*presence.Condition) (full [][]int) {
	var order []int
	for i := range gradients {
		if present[i] != presence.Never {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gradients[a].Serial(), gradients[b].Serial()) })
	open, bytes := map[ir.DType][]int{}, map[ir.DType]int{}
	for _, i := range order {
		t := gradients[i].Type
		if t.Bytes() >= bucketBytes {
			full = append(full, []int{i})
			continue
		}
		open[t.DType] = append(open[t.DType], i)
		bytes[t.DType] += t.Bytes()
		if bytes[t.DType] >= bucketBytes {
			full = append(full, open[t.DType])
			delete(open, t.DType)
			delete(bytes, t.DType)
		}
	}
	for _, dtype := range slices.Sorted(maps.Keys(open)) {
		full = append(full, open[dtype])
	}
	return full
}
