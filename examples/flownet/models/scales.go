package models

import "math/bits"

// trainingScales is how many scales a loss looks at. Scales share weights, so prediction can use more.
const trainingScales = 3

// Scales is the sizes at which a coarse-to-fine model looks at a pair of frames: their own, and its halvings.
type Scales struct {
	Count int  // the pyramid model's number of scales: it halves the frames until their longer side is under 32
	Small bool // the frames have at most 2²⁰ pixels, so the pyramid model also looks at them at twice their size
	// BothSides is the cascade's count, which also keeps the shorter side at 10 or more. Fewer
	// rows than that match badly, and a wrong guess at the coarsest scale is never undone.
	BothSides int
}

// ScalesFor gives the scales for frames of that size.
func ScalesFor(width, height int) Scales {
	halvings := func(length, least int) int { return max(bits.Len(uint(length/least)), 1) }
	count := halvings(max(width, height), 16)
	return Scales{count, width*height <= 1<<20, min(count, halvings(min(width, height), 10))}
}
