package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// ReduceOptions says what to reduce. The zero value reduces everything to a scalar.
type ReduceOptions struct {
	Axes []int
	Keep bool // leaves the axes, with length 1
}

// reduce adds a reduction, given as a function that keeps the axes with length 1.
func reduce(x *Node, o ReduceOptions, fold func(x *expr, axes ...int) *expr) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		axes := slices.Clone(o.Axes)
		if len(axes) == 0 {
			axes = x.Axes()
		}
		if o.Keep {
			return fold(x, axes...)
		}
		return fold(x, axes...).Apply(op.Squeeze{Axes: axes})
	})
}

// extreme returns the reduction by ir.Max or by ir.Min.
func extreme(fold ir.Binary) func(*expr, ...int) *expr {
	return func(x *expr, axes ...int) *expr { return x.Apply(op.Reduce{Fold: fold, Axes: axes}) }
}

func norm(x *expr, axes ...int) *expr { return x.Mul(x).Sum(axes...).Apply(op.Root{}) }

// Sum adds elements.
func Sum(x *Node, o ReduceOptions) (*Node, error) { return reduce(x, o, (*expr).Sum) }

// Mean averages elements.
func Mean(x *Node, o ReduceOptions) (*Node, error) { return reduce(x, o, (*expr).Mean) }

// Max is the largest element. Ties share the gradient.
func Max(x *Node, o ReduceOptions) (*Node, error) { return reduce(x, o, extreme(ir.Max)) }

// Min is the smallest element. Ties share the gradient.
func Min(x *Node, o ReduceOptions) (*Node, error) { return reduce(x, o, extreme(ir.Min)) }

// Norm is the Euclidean length. Its gradient is 0 where it is 0.
func Norm(x *Node, o ReduceOptions) (*Node, error) { return reduce(x, o, norm) }

// ArgMax is the int32 place along an axis, which it removes, of the first NaN or else the first maximum.
func ArgMax(x *Node, axis int) (*Node, error) {
	return build1(x, func(x *expr) *expr { return x.Apply(op.ArgMax{Axis: axis}).Apply(op.Squeeze{Axes: []int{axis}}) })
}

// BroadcastLike repeats x to the shape of like.
func BroadcastLike(x, like *Node) (*Node, error) { return sizedLike(x, like, op.Broadcast{}) }

func init() {
	repeated := func(b backward) *expr { return b.Grad.Apply(op.Broadcast{}, b.In[0].Shape()) }
	graph.Register(func(_ op.Broadcast, b backward, _ int) *expr { return b.Grad.SumTo(b.In[0]) })
	graph.Register(func(_ op.SumTo, b backward, _ int) *expr { return repeated(b) })
	graph.Register(func(r op.Reduce, b backward, _ int) *expr {
		if r.Fold == ir.Add {
			return repeated(b)
		}
		winners := b.In[0].Zip(ir.Equal, b.Out)
		return shareOf(b.Grad, winners.Div(winners.Sum(r.Axes...)))
	})
}
