package models

import (
	"math"
	"math/bits"
)

// trainingScales is how many scales a loss looks at. Scales share weights, so prediction can use more.
const trainingScales = 3

// Scales is the sizes at which a coarse-to-fine model looks at a pair of frames: their own, and its halvings.
type Scales struct {
	Count int  // for the pyramid model: until the longer side is under 32
	Small bool // the frames have up to a megapixel, so that model looks at twice their size too
	// ByArea is the cascade's count: until they have fewer pixels than 36×36. That leaves a
	// wide frame enough rows to match, and a wrong guess at the coarsest scale is never undone.
	ByArea int
}

// ScalesFor gives the scales for frames of that size.
func ScalesFor(width, height int) Scales {
	count := func(length, least int) int { return max(bits.Len(uint(length/least)), 1) }
	return Scales{count(max(width, height), 16), width*height <= 1<<20, count(int(math.Sqrt(float64(width*height))), 18)}
}
