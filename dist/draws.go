package dist

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// ownDraws is this rank's part of the random numbers that one process would draw for the whole batch.
// The shape is that of the rank's part, and has the samples on an axis.
func (s share) ownDraws(random op.Random, counter, shape *graph.Expr, axis int) *graph.Expr {
	if axis == 0 {
		return counter.Apply(randomRows{random, s}, shape)
	}
	// The rank's numbers do not follow one another in the whole, so it draws all of them and keeps its own.
	return counter.Apply(randomWhole{random, s, axis}, shape).Apply(ownPart{s, axis})
}

// countBefore is how many things the lower ranks have, if this one has n.
func (s share) countBefore(n int) int { return int(math.Round(float64(n) * s.before / s.own)) }

// randomRows is [op.Random], after the numbers that the lower ranks draw.
type randomRows struct {
	op.Random
	share
}

func (r randomRows) Lower(args []op.Arg) (op.Call, error) {
	call, err := r.Random.Lower(args)
	r.Start = uint64(r.countBefore(call.Type.Shape.Size()))
	call.Primitive = ir.Random(r.Random)
	return call, err
}

// randomWhole is [op.Random], with one axis as long as it is for all ranks together.
type randomWhole struct {
	op.Random
	share
	axis int
}

func (r randomWhole) Lower(args []op.Arg) (op.Call, error) {
	call, err := r.Random.Lower(args)
	if err != nil {
		return call, err
	}
	shape := call.Type.Shape
	call.Type.Shape = shape.With(r.axis, int(math.Round(float64(shape[r.axis])/r.own)))
	return call, nil
}

// ownPart slices this rank's samples out of those of all ranks.
type ownPart struct {
	share
	axis int
}

func (ownPart) Name() string { return "own_part" }

func (p ownPart) Lower(args []op.Arg) (op.Call, error) {
	all := float64(args[0].Shape[p.axis])
	length := int(math.Round(all * p.own))
	start := min(int(math.Round(all*p.before)), int(all)-length)
	return op.Slice{Axis: p.axis, Start: start, End: start + length, Step: 1}.Lower(args)
}
