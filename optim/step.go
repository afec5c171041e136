package optim

import (
	"cmp"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/presence"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// builder writes one optimiser's step as expressions.
type builder struct {
	*graph.Graph
	Options
	prefix  string // of the names of its state
	members []*member
}

// state adds a leaf of zeros.
func (b builder) state(role graph.Role, name string, dtype tensor.Dtype, shape ...int) *graph.Expr {
	return b.Expr(b.Leaf(role, b.prefix+name, graph.Zeros, dtype, shape...))
}

// stateOf adds a leaf of zeros that has a parameter's type.
func (b builder) stateOf(param *graph.Expr, name string) *graph.Expr {
	return b.state(graph.OptimiserState, param.Name+"/"+name, param.Node().Dtype(), param.Type.Shape...)
}

func assign(target, value *graph.Expr) *graph.Expr { return target.Update(ir.Assign{}, value) }

func join(updates ...*graph.Expr) *graph.Expr { return graph.NewExpr(op.Join{}, updates...) }

// build adds the step for a loss to the graph.
func (b builder) build(lossNode *graph.Node) (*Optimiser, error) {
	method := cmp.Or(b.Method, Method(Adam{}))
	loss := b.Expr(lossNode)
	if err := cmp.Or(loss.Err, method.check()); err != nil {
		return nil, err
	}
	// The rates come before the gradients, so that an update need wait for nothing else.
	steps := b.state(graph.OptimiserState, "steps", tensor.Int64)
	taken := steps.Cast(ir.Float64)
	factor := taken.Scalar(1)
	if b.Schedule != nil {
		factor = b.Schedule(taken).Cast(ir.Float64)
	}
	for _, m := range b.members {
		m.scheduledRate = factor.Scale(m.rate)
	}
	if err := b.differentiate(loss); err != nil {
		return nil, err
	}
	whenDue := b.accumulate()
	scale, length := b.clip(taken.Scalar(1))
	step := whenDue(join(append(b.updates(method, scale, taken), assign(steps, steps.Shift(1)))...))
	built, err := b.Materialise(step, steps, factor, length)
	if err != nil {
		return nil, err
	}
	return &Optimiser{Step: built[0], Steps: built[1], Factor: built[2], GradNorm: built[3]}, nil
}

// differentiate gives each member its gradient, and the condition under which it is trained.
func (b builder) differentiate(loss *graph.Expr) error {
	params := make([]*graph.Expr, len(b.members))
	for i, m := range b.members {
		params[i] = m.param
	}
	if b.Gradients == nil {
		b.Gradients = autodiff.Gradients
	}
	gradients, err := b.Gradients(loss, params)
	if err != nil {
		return err
	}
	if err := checkGradients(gradients, params); err != nil {
		return err
	}
	for i, present := range presence.Of(loss, gradients) {
		m := b.members[i]
		m.gradient, m.present = gradients[i], present
		m.active = unlessFrozen(m.param, present.Expr())
	}
	return nil
}

// updates returns the update of each member, given the factor for all gradients and the steps so far.
func (b builder) updates(method Method, scale, taken *graph.Expr) []*graph.Expr {
	var updates, counts []*graph.Expr
	if primitive, _ := method.update(0); countsSteps(primitive) {
		var record *graph.Expr
		counts, record = b.ownCounts(taken)
		updates = append(updates, record)
	}
	for i, m := range b.members {
		primitive, names := method.update(m.decay)
		var args []*graph.Expr
		for _, name := range names {
			args = append(args, b.stateOf(m.param, name))
		}
		args = append(args, m.gradient, m.scheduledRate, scale)
		if counts != nil {
			args = append(args, counts[i])
		}
		updates = append(updates, m.param.Update(primitive, append(args, m.active)...))
	}
	return updates
}

func countsSteps(primitive ir.Update) bool {
	_, isAdam := primitive.(ir.Adam)
	return isAdam
}

// ownCounts returns how often each member has been updated, which Adam's bias correction needs, and the update
// that records the steps that members skip. Until one has skipped a step, a plan holds nothing for either.
func (b builder) ownCounts(taken *graph.Expr) (counts []*graph.Expr, record *graph.Expr) {
	skipped := b.state(graph.OptionalState, "skipped", tensor.Float64, len(b.members))
	isAnyPositive := func(v *graph.Expr) *graph.Expr { return v.Total().Zip(ir.Greater, v.Scalar(0)) }
	own, hasSkipped := taken.Sub(skipped), isAnyPositive(skipped)
	skips := make([]*graph.Expr, len(b.members))
	for i, m := range b.members {
		count := own.Apply(op.Slice{Start: i, End: i + 1, Step: 1}).Reshape()
		counts = append(counts, count.Apply(op.If{}, taken, hasSkipped))
		skips[i] = taken.Scalar(0)
		if m.present != presence.Never { // One that is never updated needs no count.
			skips[i] = skips[i].Apply(op.If{}, taken.Scalar(1), m.active)
		}
		skips[i] = skips[i].Reshape(1)
	}
	skipping := graph.NewExpr(op.Concat{}, skips...)
	return counts, skipped.Update(ir.Assign{}, skipped.Add(skipping), isAnyPositive(skipping))
}

// accumulate replaces each member's gradient by its mean over the runs since the last update.
// It returns a function that makes a step wait for enough runs.
func (b builder) accumulate() (whenDue func(step *graph.Expr) *graph.Expr) {
	if b.Accumulate <= 1 {
		return func(step *graph.Expr) *graph.Expr { return step }
	}
	runs := b.state(graph.OptimiserState, "runs", tensor.Int64)
	due := runs.Shift(1).Zip(ir.AtLeast, runs.Scalar(float64(b.Accumulate)))
	keep := []*graph.Expr{assign(runs, runs.Shift(1))}
	reset := []*graph.Expr{assign(runs, runs.Scalar(0))}
	for _, m := range b.members {
		sum := b.stateOf(m.param, "accumulated")
		m.gradient = sum.Add(m.gradient.Scale(1 / float64(b.Accumulate)))
		keep = append(keep, sum.Update(ir.Assign{}, m.gradient, m.active))
		reset = append(reset, assign(sum, sum.Full(0)))
		if m.present.Varies() { // A gradient in any of the runs is enough for an update.
			pending := b.state(graph.OptionalState, m.param.Name+"/pending", tensor.Float64)
			m.active = unlessFrozen(m.param, m.active.Zip(ir.Max, pending))
			keep = append(keep, assign(pending, m.active))
			reset = append(reset, assign(pending, pending.Scalar(0)))
		}
	}
	return func(step *graph.Expr) *graph.Expr {
		return join(slices.Insert(reset, 0, step)...).Apply(op.If{}, join(keep...), due)
	}
}

// clip limits the elements of each member's gradient. It returns the factor that limits
// the length of all the active members' gradients together, and that length.
func (b builder) clip(one *graph.Expr) (scale, length *graph.Expr) {
	squares := one.Scalar(0)
	for _, m := range b.members {
		if b.ClipValue > 0 {
			g := m.gradient
			m.gradient = g.Zip(ir.Min, g.Scalar(b.ClipValue)).Zip(ir.Max, g.Scalar(-b.ClipValue))
		}
		own := m.gradient.Mul(m.gradient).Total().Cast(ir.Float64)
		squares = squares.Add(own).Apply(op.If{}, squares, m.active)
	}
	length = squares.Map(ir.Sqrt)
	if b.ClipNorm == 0 {
		return one, length
	}
	return one.Zip(ir.Min, one.Scalar(b.ClipNorm).Div(length.Shift(1e-6))), length
}
