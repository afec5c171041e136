package models

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

const (
	featureChannels = 32
	reach           = 3  // of the correlation, in cells of a feature map
	sharpness       = 10 // of the softmax that points at the best match
)

// matcher compares each cell of one feature map with those around it in another.
type matcher struct {
	builder
	pointer *graph.Node // turns weights over the displacements into their mean
}

func newMatcher(b builder) matcher {
	const side = 2*reach + 1
	displacements := make([]float32, 2*side*side)
	for i := range side * side {
		displacements[i], displacements[side*side+i] = float32(i%side-reach), float32(i/side-reach)
	}
	return matcher{b, b.constant(displacements, 2, side*side, 1, 1)}
}

// correlate has a channel of dot products for each displacement.
func (m matcher) correlate(first, second *graph.Node, reach int) *graph.Node {
	return m.scale(m.Try(nodes.Correlation(first, second, nodes.CorrelationOptions{Pad: reach, MaxDisplacement: reach})), featureChannels)
}

// match gives the similarity at each displacement, and the displacement that fits best.
func (m matcher) match(first, second *graph.Node) (similarity, best *graph.Node) {
	similarity = m.correlate(first, second, reach)
	return similarity, m.project(m.Try(nodes.Softmax(m.scale(similarity, sharpness), 1)), m.pointer)
}
