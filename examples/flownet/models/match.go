package models

import (
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

const (
	featureChannels = 32
	reach           = 3  // of the correlation, in cells of a feature map
	sharpness       = 10 // of the softmax that points at the best match
)

// match compares each cell of one feature map with those around it in another. It gives
// the dot product at each displacement, and the displacement that fits best.
func match(first, second nn.Value) (similarity, best nn.Value) {
	const side = 2*reach + 1
	displacements := make([]float64, 2*side*side) // As a filter, they turn weights over the displacements into their mean.
	for i := range side * side {
		displacements[i], displacements[side*side+i] = float64(i%side-reach), float64(i/side-reach)
	}
	similarity = first.Correlation(second, nodes.CorrelationOptions{Pad: reach, MaxDisplacement: reach}).Mul(featureChannels)
	weights := similarity.Mul(sharpness).Softmax(1)
	return similarity, weights.Conv2D(weights.Const(displacements, 2, side*side, 1, 1), nn.Value{}, nodes.ConvOptions{})
}
