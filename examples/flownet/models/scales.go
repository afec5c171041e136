package models

import "math/bits"

// trainingScales is how many scales a loss looks at. Scales share weights, so prediction can use more.
const trainingScales = 3

// Scales is the sizes at which a coarse-to-fine model looks at a pair of frames.
type Scales struct {
	Count int  // the frames' own size, and its halvings
	Small bool // the frames have up to a megapixel, so the pyramid model looks at twice their size too
}

// ScalesFor halves frames until their longer side is under 32.
func ScalesFor(width, height int) Scales {
	return Scales{max(bits.Len(uint(max(width, height)/16)), 1), width*height <= 1<<20}
}
