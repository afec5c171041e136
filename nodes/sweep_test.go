package nodes_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

// The sweep holds each operator to finite differences at the points that random inputs never hit: 0, ±1,
// ties and bounds. It moves all of a case's inputs along one line through such a point, and compares the
// derivative of each order along that line with the differences of the order before.

const (
	highestOrder = 3
	step         = 1e-6 // of a finite difference
	beside       = 1e-2 // the distance from the point at which a kink is no longer in the way
)

// behaviour is what an operator promises at a case's point. Beside the point, every case is smooth.
type behaviour int

const (
	smooth   behaviour = iota // All orders agree with central differences.
	oneSided                  // All orders are those of the side towards which the case's direction leads.
	shared                    // The first order is the mean of both sides, and the others are finite.
	jumping                   // The value jumps, and all orders are finite.
)

type sweepCase struct {
	behaviour behaviour
	build     func(s *sweep) (*Node, error)
}

// sweep is one case's graph.
type sweep struct {
	maker
	t                 *testing.T
	inputs            []*Node
	points, direction [][]float64 // for each input
	result            *Node
	machine           *exec.Machine
}

func newSweep(t *testing.T, c sweepCase) *sweep {
	s := &sweep{maker: maker{graph.New()}, t: t}
	s.result = s.Try(c.build(s))
	require.NoError(t, s.Err())
	return s
}

// at is an input that the sweep moves, in a random direction. Its elements repeat the values.
func (s *sweep) at(repeated []float64, shape ...int) *Node {
	size := ir.Shape(shape).Size()
	point := slices.Repeat(repeated, size)[:size]
	input := s.InputOf(s.FreshName("x"), testkit.Tensor(point, shape...))
	s.inputs = append(s.inputs, input)
	s.points = append(s.points, point)
	s.direction = append(s.direction, testkit.Noise[float64](uint64(len(s.inputs)), size))
	return input
}

// towards gives the newest input a direction, from each element's index and value.
func (s *sweep) towards(input *Node, direction func(i int, value float64) float64) *Node {
	last := len(s.inputs) - 1
	for i, value := range s.points[last] {
		s.direction[last][i] = direction(i, value)
	}
	return input
}

// run evaluates nodes with the inputs at a distance along the line.
func (s *sweep) run(distance float64, feed exec.Feed, fetch ...*Node) [][]float64 {
	require.NoError(s.t, s.Err())
	if s.machine == nil {
		machine, err := exec.New(s.Graph)
		require.NoError(s.t, err)
		s.t.Cleanup(func() { require.NoError(s.t, machine.Close()) })
		s.machine = machine
	}
	for _, state := range s.Leaves(graph.State) { // A dropout's counter is reset, so that it draws alike in each run.
		if counter := s.Expr(state).Type; counter.DType == ir.Int64 {
			require.NoError(s.t, values.Write(state.Value(), ir.NewTensor(counter)))
		}
	}
	for i, input := range s.inputs {
		moved := slices.Clone(s.points[i])
		for j := range moved {
			moved[j] += distance * s.direction[i][j]
		}
		feed[input] = testkit.Tensor(moved, input.Shape()...)
	}
	results, err := s.machine.Run(s.t.Context(), feed, fetch...)
	require.NoError(s.t, err)
	all := make([][]float64, len(results))
	for i, result := range results {
		all[i] = testkit.Values(s.t, result)
	}
	return all
}

// orders builds a scalar function of the result, and then its derivative of each order along the line.
func (s *sweep) orders() []*Node {
	like := func(n *Node, elements []float64) *Node { return s.Try(Reshape(s.row(elements...), n.Shape()...)) }
	sum := func(n *Node) *Node { return s.Try(Sum(n, ReduceOptions{})) }
	// The sine gives linear ops higher orders too. Its phases keep every order away from 0 where the result is 0.
	phases := like(s.result, testkit.Noise[float64](0, ir.Shape(s.result.Shape()).Size()))
	orders := []*Node{sum(s.Try(Sin(s.Try(Add(s.result, phases)))))}
	for order := range highestOrder {
		gradients, err := autodiff.Grad(orders[order], s.inputs...)
		require.NoError(s.t, err)
		along := sum(s.row(0))
		for i, gradient := range gradients {
			along = s.Try(Add(along, sum(s.Try(Mul(gradient, like(gradient, s.direction[i]))))))
		}
		orders = append(orders, along)
	}
	return orders
}

func (s *sweep) checkDerivatives(behaviour behaviour) {
	orders := s.orders()
	at := func(distance float64) []float64 { return slices.Concat(s.run(distance, exec.Feed{}, orders...)...) }
	// compare takes the differences as a weighted sum of the values one step before, at, and one and two steps after a place.
	compare := func(distance float64, weights [4]float64, upTo int) {
		differences := make([]float64, len(orders))
		for i, weight := range weights {
			for order, value := range at(distance + float64(i-1)*step) {
				differences[order] += weight * value / step
			}
		}
		for order, derivative := range at(distance)[1 : upTo+1] {
			want := differences[order]
			require.InDelta(s.t, want, derivative, 1e-4*max(math.Abs(want), 0.1), "order %d, at %v from the point", order+1, distance)
		}
	}
	central, forward := [4]float64{-0.5, 0, 0.5, 0}, [4]float64{0, -1.5, 2, -0.5}
	compare(-beside, central, highestOrder)
	compare(beside, central, highestOrder)
	require.True(s.t, ir.TensorOf(ir.Type{DType: ir.Float64, Shape: ir.Shape{len(orders)}}, at(0)...).IsFinite(), "the orders are %v", at(0))
	switch behaviour {
	case smooth:
		compare(0, central, highestOrder)
	case oneSided:
		compare(0, forward, highestOrder)
	case shared:
		compare(0, central, 1)
	case jumping:
	}
}

// checkInfiniteGradient sends an infinite gradient into one element of the result at a time. It must
// reach each input element on which that one depends, and leave exactly 0 for all that have no influence nearby.
func (s *sweep) checkInfiniteGradient() {
	size := ir.Shape(s.result.Shape()).Size()
	seed := s.InputOf("seed", testkit.Tensor(make([]float64, size), size))
	gradients, err := autodiff.VJP([]*Node{s.result}, []*Node{s.Try(Reshape(seed, s.result.Shape()...))}, s.inputs)
	require.NoError(s.t, err)
	for element := 0; element < size; element += 1 + size/16 {
		gradient := func(distance, incoming float64) []float64 {
			seeds := make([]float64, size)
			seeds[element] = incoming
			return slices.Concat(s.run(distance, exec.Feed{seed: testkit.Tensor(seeds, size)}, gradients...)...)
		}
		before, finite, after := gradient(-beside, 1), gradient(0, 1), gradient(beside, 1)
		for i, got := range gradient(0, inf) {
			switch {
			case finite[i] != 0:
				require.True(s.t, math.IsInf(got, 0) || math.IsNaN(got), "result %d gives input element %d only %v", element, i, got)
			case before[i] == 0 && after[i] == 0:
				require.Zero(s.t, got, "result %d does not depend on input element %d", element, i)
			}
		}
	}
}

func TestSweepOfDerivatives(t *testing.T) {
	for name, c := range sweepCases() {
		t.Run(name, func(t *testing.T) { newSweep(t, c).checkDerivatives(c.behaviour) })
	}
}

func TestSweepBehindAnInfiniteGradient(t *testing.T) {
	for name, c := range sweepCases() {
		t.Run(name, func(t *testing.T) { newSweep(t, c).checkInfiniteGradient() })
	}
}

func TestSweepHasACaseForEveryRegisteredOp(t *testing.T) {
	covered := map[string]bool{}
	for _, c := range sweepCases() {
		s := newSweep(t, c)
		// Some ops occur only in gradients. Those of the highest order are not differentiated again, so they do not count.
		for _, e := range graph.Sorted(s.Expr(s.orders()[1])) {
			covered[fmt.Sprintf("%T", e.Op)] = true
		}
		for _, e := range graph.Sorted(s.Expr(s.result)) {
			switch e.Op.(type) {
			case op.Unary, op.Binary:
				covered[e.Op.Name()] = true
			}
		}
	}
	wanted := graph.Registered()
	for f := range ir.UnaryCount {
		wanted = append(wanted, f.Name())
	}
	for f := range ir.BinaryCount {
		wanted = append(wanted, f.Name())
	}
	missing := slices.DeleteFunc(wanted, func(name string) bool { return covered[name] || slices.Contains(usersOwnGradients, name) })
	require.Empty(t, missing, "add a case to sweepCases for each of these")
}

// usersOwnGradients lists the ops that wrap a user's code, whose gradients are that code's too.
var usersOwnGradients = []string{"graph.Custom", "graph.customBackward", "graph.opaque"}
