package dist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// overWholeBatch rebuilds a loss, which sees one rank's share of a batch, so that it computes what
// one process would on the whole. It maps each expression that has changed to what stands for it.
//
// To find where the samples are, it builds each expression again for a batch twice as large: an axis
// that grows holds samples. So an op whose result has no such axis, when an argument has, combines them.
func overWholeBatch(loss *graph.Expr, inputs []*graph.Expr, own share, sums *summer) (map[*graph.Expr]*graph.Expr, error) {
	r := &rebuilder{
		share: own, sums: sums,
		doubled: map[*graph.Expr]*graph.Expr{}, whole: map[*graph.Expr]*graph.Expr{},
		parts: parts{known: map[*graph.Expr]part{}, byOperand: map[partKey][]*graph.Expr{}},
	}
	for _, input := range inputs {
		r.doubled[input] = doubledAlong(input.Type, 0)
		r.samples = input.Type.Shape[0]
	}
	for _, e := range graph.Sorted(loss) {
		if _, err := r.visit(e); err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
		if _, isPart := r.parts.known[e]; !isPart { // An expression's shape is made once, so a decomposition may have met it first.
			r.parts.known[e] = part{expr: e}
		}
	}
	return r.whole, nil
}

// rebuilder goes through the expressions under a loss, each after its arguments.
type rebuilder struct {
	share
	sums    *summer
	samples int                         // in the batch that the graph was built with
	doubled map[*graph.Expr]*graph.Expr // for twice that batch; no entry for what does not depend on the batch
	whole   map[*graph.Expr]*graph.Expr // for the whole batch; no entry for what stays as it is
	parts   parts
}

// visit rebuilds e, and reports whether e itself, and not only its arguments, involves the other ranks.
func (r *rebuilder) visit(e *graph.Expr) (widened bool, err error) {
	if !slices.ContainsFunc(e.Args, func(arg *graph.Expr) bool { return r.doubled[arg] != nil }) {
		return false, nil
	}
	r.doubled[e] = r.double(e)
	if err := r.checkSamplesStayApart(e); err != nil {
		return false, err
	}
	// A composite that sums over the batch, as a batch norm does, is replaced by its parts. Others stay whole.
	if decomposition := e.Decomposition(); decomposition != nil {
		result, err := r.visitPart(decomposition, e.Origin)
		if err != nil || result.widened {
			r.whole[e] = r.whole[result.expr]
			return true, err
		}
	}
	// What stands for e must not contain e itself, or a run would substitute it there too.
	local := graph.NewExpr(e.Op, lookUp(r.whole, e.Args)...)
	local.Origin = e.Origin
	whole := r.widen(e, local)
	if whole != local || !slices.Equal(local.Args, e.Args) {
		cmp.Or(e.Origin, new(graph.Origin)).Stamp(whole)
		r.whole[e] = whole
	}
	return whole != local, whole.Err
}

// lookUp replaces each expression that has an entry in a map.
func lookUp(replacements map[*graph.Expr]*graph.Expr, exprs []*graph.Expr) []*graph.Expr {
	found := make([]*graph.Expr, len(exprs))
	for i, e := range exprs {
		found[i] = cmp.Or(replacements[e], e)
	}
	return found
}

// double builds e for twice the batch. Where the batch's size is written into an op,
// so that it does not follow its argument, the samples are taken to stay on their axis.
func (r *rebuilder) double(e *graph.Expr) *graph.Expr {
	doubled := graph.NewExpr(e.Op, lookUp(r.doubled, e.Args)...)
	operand, axis := r.operandWithSamples(e)
	switch shape := e.Type.Shape; {
	case operand == nil || len(shape) == 0:
		if doubled.Err != nil {
			return &graph.Expr{Type: e.Type}
		}
	case doubled.Err != nil, isSliceOfSamples(e, doubled):
		if len(shape) != len(operand.Type.Shape) {
			axis = 0
		}
		return doubledAlong(e.Type, axis)
	case axis == 0 && operand.Type.Shape[0] == r.samples && isReshapeTo(e, r.samples) && doubled.Type.Shape[0] == r.samples:
		return doubledAlong(e.Type, 0)
	}
	return doubled
}

func isSliceOfSamples(e, doubled *graph.Expr) bool {
	_, isSlice := e.Op.(op.Slice)
	return isSlice && doubled.Type.Equal(e.Type)
}

// isReshapeTo reports whether e is a reshape that gives a length for its first axis, and has further ones.
func isReshapeTo(e *graph.Expr, first int) bool {
	reshape, ok := e.Op.(op.Reshape)
	return ok && len(reshape.Shape) > 1 && reshape.Shape[0] == first
}

// doubledAlong returns a leaf without a value, whose type is t with one axis twice as long.
func doubledAlong(t ir.Type, axis int) *graph.Expr {
	return &graph.Expr{Type: t.Shaped(t.Shape.With(axis, 2*t.Shape[axis]))}
}

// sampleAxes lists the axes of e that grow with the batch.
func (r *rebuilder) sampleAxes(e *graph.Expr) (axes []int) {
	if doubled := r.doubled[e]; doubled != nil {
		for axis, n := range e.Type.Shape {
			if doubled.Type.Shape[axis] != n {
				axes = append(axes, axis)
			}
		}
	}
	return axes
}

// operandWithSamples returns the first argument that has an axis of samples, and whose elements e reads, or nil.
func (r *rebuilder) operandWithSamples(e *graph.Expr) (operand *graph.Expr, axis int) {
	for i, arg := range e.Args {
		if axes := r.sampleAxes(arg); len(axes) > 0 && e.Reads(i) {
			return arg, axes[0]
		}
	}
	return nil, 0
}

// checkSamplesStayApart refuses an op that would need other ranks' samples one by one.
// A slice or a gather is let through: its indices count a rank's own samples.
func (r *rebuilder) checkSamplesStayApart(e *graph.Expr) error {
	isSampleAxis := func(axis int) bool {
		rank := len(e.Args[0].Type.Shape)
		return slices.Contains(r.sampleAxes(e.Args[0]), (axis+rank)%rank)
	}
	mixes := len(r.sampleAxes(e)) > 1
	switch o := e.Op.(type) {
	case op.Softmax:
		mixes = isSampleAxis(o.Axis)
	case op.ArgMax:
		mixes = isSampleAxis(o.Axis)
	}
	if mixes {
		return errors.New("it relates the samples of a batch to each other, which ranks can do only by sums, means, maxima and minima")
	}
	return nil
}

// widen turns local, which is e on this rank's samples, into e on the whole batch.
func (r *rebuilder) widen(e, local *graph.Expr) *graph.Expr {
	if axes := r.sampleAxes(e); len(axes) > 0 {
		if random, ok := e.Op.(op.Random); ok && r.own > 0 {
			return r.ownDraws(random, local.Args[0], local.Args[1], axes[0])
		}
		return local
	}
	if operand, _ := r.operandWithSamples(e); operand == nil {
		return r.widenCount(e, local)
	}
	switch o := e.Op.(type) {
	case op.Reduce:
		return r.fold(o.Fold, e, local)
	case op.SumTo, op.MatMul, op.Adjoint:
		return r.fold(ir.Add, e, local)
	}
	return local
}

// fold combines the ranks' parts of e.
func (r *rebuilder) fold(f ir.Binary, e, part *graph.Expr) *graph.Expr {
	if r.own == 0 {
		part = neutral(part, f)
		cmp.Or(e.Origin, new(graph.Origin)).Stamp(part)
	}
	if f == ir.Add {
		return r.sums.sum(part, e)
	}
	return r.sums.extreme(part, f, e)
}

// widenCount sums the numbers that come from a shape and grow with the batch, such as the divisor of a mean.
func (r *rebuilder) widenCount(e, local *graph.Expr) *graph.Expr {
	switch e.Op.(type) {
	case op.Count, op.Cast:
	default:
		return local
	}
	if !e.Type.DType.IsFloat() || e.Args[0].Type.DType.IsFloat() {
		return local
	}
	once, twice := valuesOf(e), valuesOf(r.doubled[e])
	if len(once) != len(twice) || slices.Equal(once, twice) {
		return local
	}
	grows := make([]float64, len(once))
	for i := range grows {
		if twice[i] != once[i] {
			grows[i] = 1
		}
	}
	growing := local.Mul(graph.Constant(ir.TensorOf(e.Type, grows...)))
	return local.Sub(growing).Add(r.fold(ir.Add, e, growing))
}

// valuesOf returns the elements of an expression that follows from shapes alone, and otherwise nil.
func valuesOf(e *graph.Expr) (values []float64) {
	e.Apply(reader{&values})
	return values
}

// reader is an op that does nothing but read its argument, as other ops read sizes.
type reader struct{ into *[]float64 }

func (reader) Name() string { return "read" }

func (r reader) Lower(args []op.Arg) (call op.Call, err error) {
	*r.into, err = args[0].Read()
	return call, err
}
