package conformance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/eddy/eddy/ir"
)

func (c *Case) compare(got map[string]ir.Tensor, dtype ir.DType, tolerance float64) error {
	for _, name := range slices.Sorted(maps.Keys(c.tensors)) {
		want := c.tensors[name]
		isGradient := strings.HasPrefix(name, "grad.")
		if !isGradient && !strings.HasPrefix(name, "output.") {
			continue
		}
		wantType := want.Type
		if want.DType.IsFloat() && c.Op != ImportOp {
			wantType.DType = dtype
		}
		var err error
		switch result, ok := got[name]; {
		case !ok:
			err = fmt.Errorf("it was not computed")
		case !result.Equal(wantType):
			err = fmt.Errorf("got %v, want %v", result.Type, wantType)
		case !want.DType.IsFloat():
			err = closeEverywhere(result.Values(), want.Values(), 0)
		case isGradient && c.JointGradL2Tolerance > 0: // They are compared together, below.
		case isGradient && c.GradL2Tolerance > 0:
			err = closeInNorm(result.Values(), want.Values(), c.GradL2Tolerance)
		default:
			err = closeEverywhere(result.Values(), want.Values(), tolerance)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if c.JointGradL2Tolerance > 0 {
		return c.compareJointGradients(got)
	}
	return nil
}

// closeEverywhere requires NaNs and infinities in the same places. Every other element
// may be off by the tolerance times the largest expected magnitude, or times 1 if that is more.
func closeEverywhere(got, want []float64, tolerance float64) error {
	largest := 1.0
	for _, w := range want {
		if !math.IsNaN(w) && !math.IsInf(w, 0) {
			largest = max(largest, math.Abs(w))
		}
	}
	for i, w := range want {
		identical := got[i] == w || math.IsNaN(got[i]) && math.IsNaN(w)
		within := math.Abs(got[i]-w) <= tolerance*largest
		if !identical && !within {
			return fmt.Errorf("element %d is %v, want %v within %.3g", i, got[i], w, tolerance*largest)
		}
	}
	return nil
}

// closeInNorm bounds the L2 norm of the error, relative to that of the expected values.
func closeInNorm(got, want []float64, tolerance float64) error {
	var squaredError, squaredNorm float64
	for i, w := range want {
		squaredError += (got[i] - w) * (got[i] - w)
		squaredNorm += w * w
	}
	within := squaredError <= tolerance*tolerance*squaredNorm // A NaN makes this false.
	if !within {
		return fmt.Errorf("the relative error is %.3g, over %v", math.Sqrt(squaredError/squaredNorm), tolerance)
	}
	return nil
}
