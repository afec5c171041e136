package graph

import (
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// live follows a built-in whose attributes can change after it is built: Let
// moves a slice, Log changes a softmax, and a dropout has modes.
type live struct{ current func() op.Op }

func (l live) Name() string                         { return l.current().Name() }
func (l live) Lower(args []op.Arg) (op.Call, error) { return l.current().Lower(args) }

// follow returns the op that read makes of the built-in's fields, whenever it is asked.
func (b builtin) follow(read func(field func(string) reflect.Value) op.Op) op.Op {
	fields := reflect.Indirect(reflect.ValueOf(b.node.Op()))
	l := live{func() op.Op { return read(fields.FieldByName) }}
	b.live = append(b.live, l)
	return l
}

// Revision changes whenever an annotation, a role or a built-in's attributes do, which outdates the plans for the graph.
func (g *Graph) Revision() string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var text []byte
	if g.edits > 0 {
		text = fmt.Append(text, g.edits, " ")
	}
	for _, l := range g.live {
		text = fmt.Append(text, l.current())
	}
	return string(text)
}

// repeat takes (x, count), and repeats an axis of length 1.
type repeat struct{ axis int }

func (repeat) Name() string { return "repeat" }

func (r repeat) Lower(args []op.Arg) (op.Call, error) {
	shape := args[0].Shape
	if r.axis >= len(shape) || shape[r.axis] != 1 {
		return op.Call{}, fmt.Errorf("axis %d of %v does not have length 1", r.axis, shape)
	}
	count, err := args[1].Read()
	if err != nil {
		return op.Call{}, err
	}
	return op.NewCall(ir.Broadcast{}, args[0].Shaped(shape.With(r.axis, int(count[0]))), 1), nil
}

// rectify is a ReLU with Gorgonia's gradient at 0, which is 1.
type rectify struct{ op.LeakyReLU }

func (b builtin) dropout() *Expr {
	x := b.args[0]
	dtype := x.Type.DType
	rate := x.Shape().Apply(b.follow(func(field func(string) reflect.Value) op.Op {
		rate := 0.0
		if field("isTraining").Bool() {
			rate = field("probability").Float()
		}
		return op.Constant{Value: ir.TensorOf(ir.Type{DType: dtype}, rate)}
	}))
	kept := x.Shape().Apply(freshSeed{}).Apply(op.Random{}, x.Shape()).Cast(dtype).Zip(ir.AtLeast, rate)
	return x.Gate(kept).Zip(ir.DivOrZero, rate.Scalar(1).Sub(rate)).Apply(op.If{}, x, rate)
}

// freshSeed is drawn anew in each run, and unseeded, as Gorgonia's dropout is.
type freshSeed struct{}

func (freshSeed) Name() string { return "dropout_seed" }

func (f freshSeed) Lower([]op.Arg) (op.Call, error) {
	draw := func(out ir.Tensor, _ []ir.Tensor) error {
		ir.Reinterpret[uint64](out.Data)[0] = rand.Uint64()
		return nil
	}
	return op.Call{Primitive: ir.Host{Label: f.Name(), Stateful: true, Run: draw}, Type: ir.Type{DType: ir.Int64}}, nil
}

func init() {
	Register(func(_ rectify, b Backward, _ int) *Expr {
		return b.Grad.Gate(b.In[0].Zip(ir.AtLeast, b.Grad.Scalar(0)))
	})
	Register(func(r repeat, b Backward, arg int) *Expr {
		if arg > 0 {
			return nil
		}
		return b.Grad.SumTo(b.In[0])
	})
	Register(func(l live, b Backward, arg int) *Expr {
		if _, ok := l.current().(op.Slice); ok {
			return b.Adjoint(l, arg)
		}
		return b.Gradient(l.current(), arg)
	})
}
