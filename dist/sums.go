package dist

import (
	"fmt"
	"math"
	"runtime"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// summer builds the sums over ranks of one training step. They all run on one stream, so every rank makes them in one order.
type summer struct {
	world  *World
	inline bool // that stream is the CPU's
	count  int
}

func newSummer(w *World) *summer {
	// MPI spins until every rank's call has a core, so on one core a stream of its own would only hold up the backward pass.
	return &summer{world: w, inline: runtime.GOMAXPROCS(0) == 1}
}

// next returns an op with a number of its own, by which the ranks check that they are at the same sum.
func (s *summer) next() allReduce {
	s.count++
	return allReduce{world: s.world, inline: s.inline, purpose: fmt.Sprint("sum ", s.count)}
}

// place puts a sum on the stream.
func (s *summer) place(sum *graph.Expr) {
	sum.Origin = &graph.Origin{Device: network{}.Name()}
	if s.inline {
		sum.Origin.Device = "cpu"
	}
}

// sum adds x over the ranks. It stands for a part of source, on whose device the result goes on.
func (s *summer) sum(x, source *graph.Expr) *graph.Expr {
	wide := x
	if !x.Type.DType.IsFloat() {
		wide = x.Cast(ir.Float64)
	}
	flat := wide.Apply(rankSum{s.next(), s, source})
	s.place(flat)
	sum := flat.Apply(op.Reshape{}, x.Shape()).Cast(x.Type.DType)
	source.GradientOrigin().Stamp(sum) // Such an origin follows the source's device, wherever that turns out to be.
	source.GradientOrigin().Stamp(wide)
	return sum
}

// extreme takes the maximum or the minimum of x over the ranks. Each rank writes one row of a matrix of zeros, so their sum holds all.
func (s *summer) extreme(x *graph.Expr, fold ir.Binary, source *graph.Expr) *graph.Expr {
	rank, size := s.world.rank, s.world.size
	rows := s.sum(x.Reshape(1, -1).Apply(op.Pad{Margins: [][2]int{{rank, size - 1 - rank}, {0, 0}}}), source)
	return rows.Apply(op.Reduce{Fold: fold, Axes: []int{0}}).Apply(op.Reshape{}, x.Shape())
}

// neutral is the value that changes nothing in a fold. It still depends on x, so that the rank's plan keeps the others' order.
func neutral(x *graph.Expr, fold ir.Binary) *graph.Expr {
	if !x.Type.DType.IsFloat() {
		least, above := x.Type.DType.Bounds()
		return x.Scale(0).Shift(map[ir.Binary]float64{ir.Max: least, ir.Min: math.Floor(math.Nextafter(above, 0))}[fold])
	}
	return x.Gate(x.Scalar(0)).Shift(map[ir.Binary]float64{ir.Max: math.Inf(-1), ir.Min: math.Inf(1)}[fold])
}

// rankSum is an [allReduce] inside a loss, which gradients pass through.
type rankSum struct {
	allReduce
	summer *summer
	source *graph.Expr
}

func init() {
	// Every rank's result depends on every rank's argument, so the gradient is a sum over the ranks too.
	graph.Register(func(r rankSum, b graph.Backward, _ int) *graph.Expr {
		return r.summer.sum(b.Grad.Apply(op.Reshape{}, b.In[0].Shape()), r.source)
	})
}
