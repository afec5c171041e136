package conformance

import (
	"maps"
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/ir"
)

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.safetensors")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, on := range []string{"cpu", "tape", "lisp"} {
		t.Run(on, func(t *testing.T) {
			for _, path := range paths {
				c, err := Load(path)
				require.NoError(t, err, path)
				require.NoError(t, failure(c.Check(on)), path)
			}
		})
	}
}

func TestAWrongExpectationFails(t *testing.T) {
	c, err := Load("testdata/conv2d-009.safetensors")
	require.NoError(t, err)
	right := c.tensors
	for _, name := range []string{"output.y", "grad.x", "grad.weight"} {
		for _, change := range []float64{1e-6, math.NaN()} {
			values := right[name].Values()
			values[len(values)-1] += change
			c.tensors = maps.Clone(right)
			c.tensors[name] = ir.TensorOf(right[name].Type, values...)
			require.ErrorContains(t, failure(c.Check("cpu")), name)
		}
	}
	c.tensors = right
	require.ErrorContains(t, failure(c.Check("abacus")), `"abacus"`)
	c.Refused = true
	require.ErrorContains(t, failure(c.Check("cpu")), "should have been refused")
}

func failure(_ any, err error) error { return err }
