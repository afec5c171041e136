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

// Revision changes whenever a built-in's attributes do, which outdates the plans for the graph.
func (g *Graph) Revision() string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var text []byte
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

func (b builtin) dropout() *Expr {
	x := b.args[0]
	return x.Mul(x.Apply(b.follow(func(field func(string) reflect.Value) op.Op {
		if !field("isTraining").Bool() {
			return dropoutMask{}
		}
		return dropoutMask{field("probability").Float()}
	})))
}

// dropoutMask has its argument's type, and is drawn anew in each run, unseeded as Gorgonia's is.
type dropoutMask struct{ rate float64 }

func (dropoutMask) Name() string { return "dropout" }

func (d dropoutMask) Lower(args []op.Arg) (op.Call, error) {
	if d.rate == 0 {
		return op.Constant{Value: ir.TensorOf(args[0].Shaped(nil), 1)}.Lower(nil)
	}
	draw := Draw(func(r *rand.Rand) float64 {
		if r.Float64() < d.rate {
			return 0
		}
		return 1 / (1 - d.rate)
	})
	run := func(out ir.Tensor, _ []ir.Tensor) error { return draw(out, rand.New(rand.NewPCG(rand.Uint64(), 0))) }
	return op.Call{Primitive: ir.Host{Label: d.Name(), Stateful: true, Run: run}, Type: args[0].Type}, nil
}

func init() {
	Register(func(dropoutMask, Backward, int) *Expr { return nil })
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
