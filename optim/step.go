package optim

import (
	"cmp"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// builder writes one optimiser's step as expressions.
type builder struct {
	*graph.Graph
	Options
	prefix string
}

// state adds a leaf of zeros.
func (b builder) state(name string, dtype tensor.Dtype, shape ...int) *graph.Expr {
	return b.Expr(b.Leaf(graph.OptimiserState, b.prefix+name, graph.Zeros, dtype, shape...))
}

func (b builder) stateOf(param *graph.Expr, name string) *graph.Expr {
	return b.state(param.Name+"/"+name, param.Node().Dtype(), param.Type.Shape...)
}

func assign(target, value *graph.Expr) *graph.Expr {
	return target.Apply(op.Update{Update: ir.Assign{}}, value)
}

// build returns the expressions of an [Optimiser]'s fields.
func (b builder) build(lossNode *graph.Node, members []member) ([]*graph.Expr, error) {
	method := cmp.Or(b.Method, Method(Adam{}))
	loss, err := b.Exprs(lossNode)
	if err := cmp.Or(err, method.check()); err != nil {
		return nil, err
	}
	// The rates come before the gradients, so that an update need wait for nothing else.
	steps := b.state("steps", tensor.Int64)
	taken := steps.Cast(ir.Float64)
	factor := taken.Scalar(1)
	if b.Schedule != nil {
		factor = b.Schedule(taken).Cast(ir.Float64)
	}
	params, rates := make([]*graph.Expr, len(members)), make([]*graph.Expr, len(members))
	for i, m := range members {
		params[i], rates[i] = m.param, factor.Scale(m.rate)
	}
	if b.Gradients == nil {
		b.Gradients = autodiff.Gradients
	}
	gradients, err := b.Gradients(loss[0], params)
	if err != nil {
		return nil, err
	}
	gradients, whenDue := b.accumulate(params, gradients)
	scale, length := b.clip(gradients, taken.Scalar(1))
	updates := []*graph.Expr{assign(steps, steps.Shift(1))}
	for i, m := range members {
		update, names := method.update(m.decay)
		args := []*graph.Expr{m.param}
		for _, name := range names {
			args = append(args, b.stateOf(m.param, name))
		}
		args = append(args, gradients[i], rates[i], scale)
		if _, counts := update.(ir.Adam); counts {
			args = append(args, taken)
		}
		updates = append(updates, graph.NewExpr(op.Update{Update: update}, args...))
	}
	return []*graph.Expr{whenDue(graph.NewExpr(op.Join{}, updates...)), steps, factor, length}, nil
}

// accumulate returns the mean gradients of the runs since the last update, and what makes a step wait for enough of them.
func (b builder) accumulate(params, gradients []*graph.Expr) (means []*graph.Expr, whenDue func(step *graph.Expr) *graph.Expr) {
	if b.Accumulate <= 1 {
		return gradients, func(step *graph.Expr) *graph.Expr { return step }
	}
	runs := b.state("runs", tensor.Int64)
	due := runs.Shift(1).Zip(ir.AtLeast, runs.Scalar(float64(b.Accumulate)))
	keep, reset := []*graph.Expr{assign(runs, runs.Shift(1))}, []*graph.Expr{assign(runs, runs.Scalar(0))}
	for i, param := range params {
		sum := b.stateOf(param, "accumulated")
		means = append(means, sum.Add(gradients[i].Scale(1/float64(b.Accumulate))))
		keep, reset = append(keep, assign(sum, means[i])), append(reset, assign(sum, sum.Full(0)))
	}
	return means, func(step *graph.Expr) *graph.Expr {
		return step.Apply(op.Join{}, reset...).Apply(op.If{}, graph.NewExpr(op.Join{}, keep...), due)
	}
}

// clip limits the gradients' elements in place, and returns the factor that limits their length, and that length.
func (b builder) clip(gradients []*graph.Expr, one *graph.Expr) (scale, length *graph.Expr) {
	squares := one.Scalar(0)
	for i, g := range gradients {
		if b.ClipValue > 0 {
			g = g.Zip(ir.Min, g.Scalar(b.ClipValue)).Zip(ir.Max, g.Scalar(-b.ClipValue))
			gradients[i] = g
		}
		squares = squares.Add(g.Mul(g).Total().Cast(ir.Float64))
	}
	if length = squares.Map(ir.Sqrt); b.ClipNorm == 0 {
		return one, length
	}
	return one.Zip(ir.Min, one.Scalar(b.ClipNorm).Div(length.Shift(1e-6))), length
}
