package models

import (
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// ring is the number of cells that a blend draws on: a cell, and eight around it.
const ring = 9

// blend replaces each cell's flow by a weighted mean of its own and its neighbours' at a distance. Copying a neighbour is what
// sharpens a boundary and fills an occlusion, and convolutions alone do it badly. The weights follow
// from each cell's liking for its neighbours, and from their own confidence.
func blend(flow, liking, confidence nn.Value, distance int) nn.Value {
	apart := [2]int{distance, distance}
	confidences := confidence.Conv2D(ringFilters(confidence), nn.Value{}, nodes.ConvOptions{Dilation: apart, Padding: apart})
	headStart := liking.Const([]float64{ring / 2: 3, ring - 1: 0}, ring, 1, 1) // of a cell's own flow
	weights := liking.Add(confidences).Mul(4).Add(headStart).Softmax(1)

	extended := flow.PadEdges(nodes.EdgeOptions{Margins: [4]int{distance, distance, distance, distance}})
	flows := extended.Conv2D(ringFilters(flow), nn.Value{}, nodes.ConvOptions{Dilation: apart})
	totals := make([]float64, 2*2*ring) // Each of the two filters adds up one component's ring.
	for i := range ring {
		totals[i], totals[3*ring+i] = 1, 1
	}
	return flows.Mul(nn.Concat(1, weights, weights)).Conv2D(flow.Const(totals, 2, 2*ring, 1, 1), nn.Value{}, nodes.ConvOptions{})
}

// ringFilters is the weight of a convolution that gives each cell of the ring a channel, for each of x's channels.
func ringFilters(x nn.Value) nn.Value {
	channels := x.BuiltShape()[1]
	filters := channels * ring
	taps := make([]float64, filters*filters)
	for i := range filters {
		taps[i*filters+i] = 1
	}
	return x.Const(taps, filters, channels, 3, 3)
}
