package gradcheck

import (
	"context"
	"slices"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// function is an expression as a map between flat vectors, which takes x to y.
type function struct {
	x, y      []float64
	machine   *exec.Machine
	variables []*graph.Expr
	seed      *graph.Expr
	output    *graph.Node
	gradients []*graph.Node
}

func newFunction(g *graph.Graph, root *graph.Expr, variables []*graph.Expr, device string) (f *function, err error) {
	if root.Err != nil {
		return nil, root.Err
	}
	f = &function{variables: variables, seed: leaf(g, ir.NewTensor(root.Type))}
	(&graph.Origin{Device: device}).Stamp(root)
	gradients, err := autodiff.Backprop([]*graph.Expr{root}, []*graph.Expr{f.seed}, variables)
	if err != nil {
		return nil, err
	}
	built, err := g.Materialise(append(gradients, root)...)
	if err != nil {
		return nil, err
	}
	f.gradients, f.output = built[:len(gradients)], built[len(gradients)]
	if f.machine, err = exec.New(g); err != nil {
		return nil, err
	}
	for _, v := range variables {
		value, _, err := v.Value()
		if err != nil {
			return nil, err
		}
		f.x = append(f.x, value.Values()...)
	}
	f.y, err = f.at(f.x)
	return f, err
}

// at is the function's value at another point.
func (f *function) at(x []float64) ([]float64, error) { return f.run(f.variables, x, f.output) }

// vjp is the analytic vector-Jacobian product: the gradient of the outputs' sum, weighted by the seed.
func (f *function) vjp(seed []float64) ([]float64, error) {
	return f.run(append(slices.Clip(f.variables), f.seed), slices.Concat(f.x, seed), f.gradients...)
}

// movedBy is the same function, around another point.
func (f *function) movedBy(distance float64, direction []float64) (_ *function, err error) {
	moved := *f
	moved.x = addScaled(f.x, distance, direction)
	moved.y, err = f.at(moved.x)
	return &moved, err
}

// addScaled is x + factor × direction.
func addScaled(x []float64, factor float64, direction []float64) []float64 {
	sum := slices.Clone(x)
	for i, d := range direction {
		sum[i] += factor * d
	}
	return sum
}

// run feeds consecutive parts of data to the leaves, and returns the fetched values end to end.
func (f *function) run(leaves []*graph.Expr, data []float64, fetch ...*graph.Node) ([]float64, error) {
	feed := exec.Feed{}
	for _, e := range leaves {
		size := e.Type.Shape.Size()
		feed[e.Node()] = values.Dense(ir.Tensor{Type: e.Type, Data: ir.Reinterpret[byte](data[:size])}, values.Dtype(ir.Float64))
		data = data[size:]
	}
	results, err := f.machine.Run(context.Background(), feed, fetch...)
	parts := make([][]float64, len(results))
	for i := 0; i < len(results) && err == nil; i++ {
		var t ir.Tensor
		t, _, err = values.Read(results[i])
		parts[i] = ir.Reinterpret[float64](t.Data)
	}
	return slices.Concat(parts...), err
}
