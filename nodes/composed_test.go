package nodes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/operators"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
)

// composedRecipes adds package operators' cases to the gradient checks.
func composedRecipes() map[string]recipe {
	all := map[string]recipe{}
	for name, c := range operators.Cases {
		all[name] = func(m maker) (*Node, error) { return c.Build(operators.Maker{Graph: m.Graph}, m.any(1, 4, 2, 3)) }
	}
	return all
}

// composedCases adds them to the sweep. Those that have kinks get points and directions of their own.
func composedCases() map[string]sweepCase {
	kinked := func(f func(*Node) (*Node, error), direction func(int, float64) float64, points ...float64) sweepCase {
		return sweepCase{oneSided, func(s *sweep) (*Node, error) { return f(s.towards(s.vector(points...), direction)) }}
	}
	outwards := func(_ int, value float64) float64 { return value - 0.25 }
	all := map[string]sweepCase{
		"ELU":         kinked(func(x *Node) (*Node, error) { return ELU(x, 0.7) }, down, 0, 1, -1),
		"CELU":        kinked(func(x *Node) (*Node, error) { return CELU(x, 0.7) }, down, 0, 1, -1),
		"SELU":        kinked(SELU, down, 0, 1, -1),
		"Softsign":    kinked(Softsign, down, 0, 1, -1),
		"ReLU6":       kinked(ReLU6, outwards, 0, 1, -1, 6, 7),
		"HardSigmoid": kinked(HardSigmoid, outwards, 0, 3, -3, 4, -4),
		"HardSwish":   kinked(HardSwish, outwards, 0, 3, -3, 4),
		"HardTanh":    kinked(func(x *Node) (*Node, error) { return HardTanh(x, -1, 1) }, outwards, 0, 1, -1, 2),
		"PReLU": {oneSided, func(s *sweep) (*Node, error) {
			return PReLU(s.towards(s.at([]float64{0, 1, -1}, 2, 3), down), s.vector(0, 1, -1))
		}},
		"TopK": kinked(func(x *Node) (values *Node, err error) {
			values, _, err = TopK(x, 0, TopKOptions{K: 3})
			return values, err
		}, firstWins, 0, 1, 0, 1, -1, 0),
		"WindowCorrelation": {smooth, func(s *sweep) (*Node, error) {
			a, b := s.special(1, 2, 2, 3), s.at([]float64{1, -0.5, 2, 0.25, -1}, 1, 2, 3, 2)
			return WindowCorrelation(a, b, s.at([]float64{0.5, 1.25, -0.5, 0.75, 9}, 1, 2, 2, 3), WindowCorrelationOptions{Radius: 1})
		}},
	}
	for mode := range ir.SampleBicubic + 1 {
		for padding := range ir.OutsideReflection + 1 {
			all[fmt.Sprint("GridSample/", mode, padding)] = sweepCase{smooth, func(s *sweep) (*Node, error) {
				x := s.at([]float64{1, -0.5, 2, 0.25, -1}, 1, 2, 3, 4)
				return GridSample(x, s.at([]float64{0.1, 0.2, -0.9, 9.1, -3.4, 0.55, 1.1}, 1, 2, 3, 2), GridSampleOptions{Mode: mode, Padding: padding})
			}}
		}
	}
	for name, c := range operators.Cases {
		if c.Smooth {
			all[name] = sweepCase{smooth, func(s *sweep) (*Node, error) { return c.Build(operators.Maker{Graph: s.Graph}, s.special(1, 4, 2, 3)) }}
		}
	}
	return all
}

func TestComposedOperatorsFollowTheFedShapes(t *testing.T) {
	for name, c := range operators.Cases {
		t.Run(name, func(t *testing.T) {
			built, fed := []int{2, 4, 6, 6}, []int{3, 7, 5, 9}
			for axis, letter := range "nchw" {
				if !strings.ContainsRune(c.Free, letter) {
					fed[axis] = built[axis]
				}
			}
			// run gives the result and the input's gradient for the fed shape, from a graph that was built with some shape.
			run := func(shape []int) (results [][]float64) {
				g := graph.New()
				x := g.InputOf("x", testkit.Random[float64](1, shape...))
				y := g.Try(c.Build(operators.Maker{Graph: g}, x))
				require.NoError(t, g.Err())
				gradients, err := autodiff.VJP([]*Node{y}, []*Node{y}, []*Node{x})
				require.NoError(t, err)
				for _, n := range append(gradients, y) {
					value, err := exec.Eval(n, exec.Feed{x: testkit.Random[float64](2, fed...)})
					require.NoError(t, err)
					results = append(results, testkit.Values(t, value))
				}
				return results
			}
			require.Equal(t, run(fed), run(built))
		})
	}
}
