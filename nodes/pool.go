package nodes

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// The ways to choose a pool's padding.
const (
	PadExplicit = op.PadExplicit
	PadSame     = op.PadSame
	PadValid    = op.PadValid
)

// PoolOptions says where a pool's windows lie. Pairs are height, then width.
type PoolOptions struct {
	// The kinds of window. The first that is set is used.
	Global   bool   // one window, the whole image
	Like     *Node  // adaptive, to the size of these images
	Adaptive [2]int // adaptive, to this size
	Kernel   [2]int // sliding

	Stride       [2]int // the default is Kernel
	Padding      []int  // height and width, or top, bottom, left and right
	PadMode      op.PadMode
	CeilMode     bool // keeps a last, partial window
	CountPadding bool // an average counts the padding: Paddle's exclusive=false
	Layout       ir.Layout

	InputRange float64 // if not 0, the input first passes through [Quantize]: Paddle's Input_scale
}

// MaxPool2D takes the first NaN, or else the maximum, of each window.
func MaxPool2D(x *Node, o PoolOptions) (*Node, error) { return pool(x, op.MaxPool, o) }

// AvgPool2D takes the mean of each window.
func AvgPool2D(x *Node, o PoolOptions) (*Node, error) { return pool(x, op.AveragePool, o) }

// MaxPool2DWithIndex also gives each maximum's place, h*W + w in its plane, as int32.
func MaxPool2DWithIndex(x *Node, o PoolOptions) (y, index *Node, err error) {
	if x, err = o.quantized(x); err != nil {
		return nil, nil, err
	}
	o.InputRange = 0
	if index, err = pool(x, op.MaxPoolIndex, o); err != nil {
		return nil, nil, err
	}
	y, err = graph.Apply(op.Pick{Layout: o.Layout}, x, index)
	return y, index, err
}

// quantized is x after the quantisation that InputRange asks for, if any.
func (o PoolOptions) quantized(x *Node) (*Node, error) {
	if o.InputRange == 0 {
		return x, nil
	}
	return Quantize(x, o.InputRange)
}

func pool(x *Node, kind op.PoolKind, o PoolOptions) (*Node, error) {
	x, err := o.quantized(x)
	if err != nil {
		return nil, err
	}
	p := op.Pool{
		Kind: kind, Kernel: cmp.Or(o.Adaptive, o.Kernel), Stride: cmp.Or(o.Stride, o.Kernel), PadMode: o.PadMode,
		CeilMode: o.CeilMode, CountPadding: o.CountPadding, Global: o.Global, Adaptive: o.Adaptive != [2]int{}, Layout: o.Layout,
	}
	switch pad := o.Padding; len(pad) {
	case 0:
	case 2:
		p.Padding = [4]int{pad[0], pad[0], pad[1], pad[1]}
	case 4:
		p.Padding = [4]int(pad)
	default:
		return nil, fmt.Errorf("pool2d: Padding must have 2 or 4 values, but is %v", pad)
	}
	if o.Like == nil {
		return graph.Apply(p, x)
	}
	p.Source = op.FromShape
	return sizedLike(x, o.Like, p)
}

func init() {
	graph.Register(linear[op.Pick])
	graph.Register(func(p op.Pool, b backward, arg int) *expr {
		if p.Kind == op.AveragePool {
			return linear(p, b, arg)
		}
		// A maximum is the element that its index picks, so the gradient is that of the pick.
		p.Kind = op.MaxPoolIndex
		b.In = []*expr{b.In[0], graph.NewExpr(p, b.In...)}
		return b.Adjoint(op.Pick{Layout: p.Layout}, 0)
	})
}
