package models

import (
	"math"
	"math/bits"
)

// trainingScales is how many scales a loss looks at. Scales share weights, so prediction can use more.
const trainingScales = 3

// Scales is the sizes at which a coarse-to-fine model looks at a pair of frames.
type Scales struct {
	Count int  // the frames' own size, and its halvings
	Small bool // the frames have up to a megapixel, so the pyramid model looks at twice their size too
}

// ScalesFor halves frames until they have fewer pixels than 36×36. Going by the longer
// side would leave a wide frame too few rows to match, and a wrong guess there is never undone.
func ScalesFor(width, height int) Scales {
	side := math.Sqrt(float64(width) * float64(height))
	return Scales{max(bits.Len(uint(side/18)), 1), width*height <= 1<<20}
}
