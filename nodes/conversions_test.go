package nodes_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit/exact"
	. "github.com/eddy/eddy/nodes"
)

func TestConversionsAreExactOrErrors(t *testing.T) {
	for name, c := range exact.Cases() {
		t.Run(name, func(t *testing.T) {
			_, y := c.Graph(t)
			got, err := exec.Eval(y, nil)
			c.Check(t, got, err)
		})
	}
}

func TestNumbersThatATypeCannotHoldAreRefused(t *testing.T) {
	bytes := func(m maker) *Node { return m.Input("bytes", tensor.Uint8, 2) }
	for want, build := range map[string]recipe{
		"mul: 1e+300 is no float32":              func(m maker) (*Node, error) { return Scale(m.any(2), 1e300) },
		"add: -1 is no uint8":                    func(m maker) (*Node, error) { return Shift(bytes(m), -1) },
		"add: 9.223372036854776e+18 is no int64": func(m maker) (*Node, error) { return Shift(m.Input("x", tensor.Int64), math.MaxInt64) },
		"clamp: 1e+300 is no float32":            func(m maker) (*Node, error) { return Clamp(m.any(2), 1e300, inf) },
		"the slope must be a finite float32":     func(m maker) (*Node, error) { return LeakyReLU(m.any(2), 1e300) },
	} {
		_, err := build(maker{graph.New()})
		require.ErrorContains(t, err, want)
	}
	m := maker{graph.New()}
	require.Equal(t, []float64{3}, eval(t, m.Try(Clamp(m.draw(graph.Fill(3)), -math.MaxFloat64, math.MaxFloat64))), "such bounds limit nothing")
}

func TestBoolsAreConstantsAndAreSaved(t *testing.T) {
	flags := tensor.New(tensor.WithBacking([]bool{true, false, true}))
	path := filepath.Join(t.TempDir(), "mask.safetensors")
	saved := graph.New()
	saved.Leaf(graph.State, "mask", graph.From(flags), tensor.Bool, 3)
	require.NoError(t, saved.Save(path, nil))

	m := maker{graph.New()}
	mask := m.Leaf(graph.State, "mask", graph.Zeros, tensor.Bool, 3)
	same := m.Try(Equal(mask, m.Const(flags)))
	_, err := m.Load(path)
	require.NoError(t, err)
	require.Equal(t, flags.Data(), mask.Value().Data())
	got, err := exec.Eval(same, nil)
	require.NoError(t, err)
	require.Equal(t, []bool{true, true, true}, got.Data())
}

func TestBoolsRunOnEachMachine(t *testing.T) {
	eachMachine(t, func(t *testing.T, m maker, run func(*Node) []float64) {
		flags := m.Try(Cast(m.row(0.5, 0, 256), tensor.Bool))
		require.Equal(t, []float64{1, 5, 3}, run(m.Try(Where(flags, m.row(1, 2, 3), m.row(5)))))
		require.Equal(t, tensor.Bool, flags.Dtype())
	})
}
