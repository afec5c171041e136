package autodiff

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/op"
)

// Gradients is [Grad] on expressions.
func Gradients(loss *graph.Expr, wrt []*graph.Expr) ([]*graph.Expr, error) {
	if loss.Type.Shape.Size() != 1 {
		return nil, fmt.Errorf("the loss must have one element, but has shape %v; use VJP, or a sum", loss.Type.Shape)
	}
	return Backprop([]*graph.Expr{loss}, []*graph.Expr{loss.Scalar(1).Reshape(loss.Type.Shape...)}, wrt)
}

// Backprop is [VJP] on expressions.
func Backprop(outputs, seeds, wrt []*graph.Expr) ([]*graph.Expr, error) {
	if len(seeds) != len(outputs) {
		return nil, fmt.Errorf("%d vectors were given for %d nodes", len(seeds), len(outputs))
	}
	for _, e := range slices.Concat(outputs, wrt) {
		if e.Err != nil {
			return nil, e.Err
		}
		if !e.Type.DType.IsFloat() {
			return nil, fmt.Errorf("%v is %v, which has no gradient", e, e.Type)
		}
	}
	forward, gradients := graph.Sorted(outputs...), map[*graph.Expr]*graph.Expr{}
	receive := func(e, gradient, from *graph.Expr) {
		if earlier := gradients[e]; earlier != nil {
			gradient = earlier.Add(gradient)
		}
		from.GradientOrigin().Stamp(gradient)
		gradients[e] = gradient
	}
	for i, output := range outputs {
		if !seeds[i].Type.Equal(output.Type) {
			return nil, fmt.Errorf("a vector of %v was given for %v, which is %v", seeds[i].Type, output, output.Type)
		}
		new(graph.Origin).Stamp(output) // An output without an origin would otherwise be stamped as part of its own gradient.
		receive(output, seeds[i].Apply(op.Matching{Label: "the gradient's seed"}, output), output)
	}
	varying, again := graph.Dependents(forward, wrt...), recomputation{}
	for _, e := range slices.Backward(forward) {
		if gradients[e] == nil || e.Op == nil {
			continue
		}
		for i, arg := range slices.Backward(e.Args) { // A weight's gradient comes first, because it may be the last use of the input.
			if !varying[arg] || !graph.Flows(e, arg) {
				continue
			}
			if gradient := again.backward(e, gradients[e]).Gradient(e.Op, i); gradient != nil {
				if gradient.Err != nil {
					return nil, fmt.Errorf("%v: %w", e, gradient.Err)
				}
				receive(arg, gradient, e)
			}
		}
	}
	results := make([]*graph.Expr, len(wrt))
	for i, e := range wrt {
		if gradients[e] == nil {
			receive(e, e.Full(0), e)
		}
		results[i] = gradients[e]
	}
	return results, nil
}
