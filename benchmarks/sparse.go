package main

import (
	"math/rand/v2"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
)

// sparsity makes a workload's images mostly zeros. Its zero value leaves them dense.
type sparsity struct {
	Density float64 // the chance that a patch is not zero
	Patch   int     // the side of the squares that are zero or not as a whole; by default, one pixel
}

// noise returns the initialiser of a batch of channels-last images.
func (s sparsity) noise() graph.Initialiser {
	return func(t ir.Tensor, random *rand.Rand) error {
		if err := graph.Normal(1)(t, random); err != nil || s.Density == 0 {
			return err
		}
		im, side := ir.NHWC.Images(t.Shape), max(s.Patch, 1)
		pixelBytes, seed := im.C*t.DType.Size(), random.Uint64()
		for pixel := range im.N * im.H * im.W {
			n, y, x := pixel/im.W/im.H, pixel/im.W%im.H, pixel%im.W
			corner := (n*im.H+y-y%side)*im.W + x - x%side
			if rand.New(rand.NewPCG(seed, uint64(corner))).Float64() >= s.Density {
				clear(t.Data[pixel*pixelBytes:][:pixelBytes])
			}
		}
		return nil
	}
}
