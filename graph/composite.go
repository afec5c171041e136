package graph

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Decomposition returns e rebuilt from its arguments in simple ops, or nil if its op is no composite.
func (e *Expr) Decomposition() *Expr { return decompose(e.Op, e.Args) }

func decompose(o op.Op, args []*Expr) *Expr {
	switch o := o.(type) {
	case op.Norm:
		return decompose(o.Formula(ir.NormOutput), args)
	case op.Formula:
		operands := make([]ir.Term, len(args))
		for i, arg := range args {
			operands[i] = termOf(arg)
		}
		return exprOf(o.Of.Decompose(operands)[o.Result])
	case op.Switch:
		last := len(args) - 1
		return decomposeOrApply(o.Yes, args[:o.YesArgs]).Apply(op.If{}, decomposeOrApply(o.No, args[:last]), args[last])
	}
	return nil
}

func decomposeOrApply(o op.Op, args []*Expr) *Expr {
	if parts := decompose(o, args); parts != nil {
		return parts
	}
	return NewExpr(o, args...)
}

// Decomposed returns the roots with each composite under them replaced by its decomposition.
func Decomposed(roots ...*Expr) []*Expr {
	replaced := map[*Expr]*Expr{}
	for _, e := range Sorted(roots...) {
		args := lookUp(replaced, e.Args)
		simple := decompose(e.Op, args)
		if simple == nil && !slices.Equal(args, e.Args) {
			simple = NewExpr(e.Op, args...)
		}
		if simple != nil {
			e.Origin.Stamp(simple)
			replaced[e] = simple
		}
	}
	return lookUp(replaced, roots)
}

// gradientOfDecomposition differentiates a composite's parts, which serves any composite at any order.
func (b Backward) gradientOfDecomposition(o op.Op, arg int) *Expr {
	// A new expression stands for the argument, so that the way back ends there even if another argument depends on it.
	args := slices.Clone(b.In)
	start := args[arg].Apply(op.Reshape{}, args[arg].Shape())
	args[arg] = start
	result := decompose(o, args)
	parts := sortedWhere([]*Expr{result}, func(e *Expr) bool { return e.serial > start.serial })
	varies := Dependents(parts, start)
	gradients := map[*Expr]*Expr{result: b.Grad}
	for _, e := range slices.Backward(parts) {
		for i, operand := range e.Args {
			if gradients[e] == nil || !varies[operand] || !Flows(e, operand) {
				continue
			}
			switch gradient := (Backward{In: e.Args, Out: e, Grad: gradients[e]}).Gradient(e.Op, i); {
			case gradient == nil:
			case gradients[operand] == nil:
				gradients[operand] = gradient
			default:
				gradients[operand] = gradients[operand].Add(gradient)
			}
		}
	}
	return gradients[start]
}

// Dependents marks the sources, and each of the sorted expressions to which a change in them can flow.
func Dependents(sorted []*Expr, sources ...*Expr) map[*Expr]bool {
	marked := make(map[*Expr]bool, len(sorted))
	for _, e := range sources {
		marked[e] = true
	}
	for _, e := range sorted {
		if slices.ContainsFunc(e.Args, func(arg *Expr) bool { return marked[arg] && Flows(e, arg) }) {
			marked[e] = true
		}
	}
	return marked
}

func init() {
	Register(func(f op.Formula, b Backward, arg int) *Expr { return b.gradientOfDecomposition(f, arg) })
	Register(func(s op.Switch, b Backward, arg int) *Expr {
		last := len(b.In) - 1
		if arg == last {
			return nil
		}
		branch := func(o op.Op, args []*Expr) *Expr {
			if arg < len(args) {
				if gradient := (Backward{In: args, Out: NewExpr(o, args...), Grad: b.Grad}).Gradient(o, arg); gradient != nil {
					return gradient
				}
			}
			return b.In[arg].Full(0)
		}
		return branch(s.Yes, b.In[:s.YesArgs]).Apply(op.If{}, branch(s.No, b.In[:last]), b.In[last])
	})
}

// exprTerm is an expression as an [ir.Algebra].
type exprTerm struct{ e *Expr }

func termOf(e *Expr) ir.Term { return ir.Term{Algebra: exprTerm{e}} }
func exprOf(t ir.Term) *Expr { return t.Algebra.(exprTerm).e }

func (t exprTerm) Type() ir.Type                          { return t.e.Type }
func (t exprTerm) Scalar(value float64) ir.Term           { return termOf(t.e.Scalar(value)) }
func (t exprTerm) Count(axes ...int) ir.Term              { return termOf(t.e.Count(axes...)) }
func (t exprTerm) Map(f ir.Unary) ir.Term                 { return termOf(t.e.Map(f)) }
func (t exprTerm) Zip(f ir.Binary, other ir.Term) ir.Term { return termOf(t.e.Zip(f, exprOf(other))) }
func (t exprTerm) SumTo(like ir.Term) ir.Term             { return termOf(t.e.SumTo(exprOf(like))) }

func (t exprTerm) Sum(axes ...int) ir.Term {
	if len(axes) == 0 {
		return termOf(t.e)
	}
	return termOf(t.e.Sum(axes...))
}

func (t exprTerm) BroadcastLike(like ir.Term) ir.Term {
	return termOf(t.e.Apply(op.Broadcast{}, exprOf(like).Shape()))
}

func (t exprTerm) ReshapeLike(like ir.Term) ir.Term {
	return termOf(t.e.Apply(op.Reshape{}, exprOf(like).Shape()))
}

func (t exprTerm) Grouped(groups int) ir.Term {
	integers := func(values ...float64) *Expr {
		return Constant(ir.TensorOf(ir.Type{DType: ir.Int32, Shape: ir.Shape{len(values)}}, values...))
	}
	// The width is worked out and not left as -1, which an empty batch could not resolve.
	batch := t.e.Shape().Apply(op.Slice{End: 1, Step: 1})
	rows := integers(float64(groups))
	width := t.e.Shape().Apply(op.Count{Axes: t.e.Axes()[1:], DType: ir.Int32}).Div(rows)
	return termOf(t.e.Apply(op.Reshape{}, batch.Apply(op.Concat{}, rows, width)))
}
