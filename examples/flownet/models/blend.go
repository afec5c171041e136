package models

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// ring is the number of cells that a blend draws on: a cell, and eight around it.
const ring = 9

// blender replaces each cell's flow by a weighted mean of its own and its neighbours'. Copying a neighbour is what
// sharpens a boundary and fills an occlusion, and convolutions alone do it badly.
type blender struct {
	builder
	spread, spreadFlow *graph.Node // give each cell of the ring a channel, for one plane and for two
	total              *graph.Node // adds up each plane's ring
	own                *graph.Node // the head start of a cell's own flow
}

func newBlender(b builder) blender {
	spread := func(planes int) *graph.Node {
		taps := make([]float32, planes*ring*planes*ring)
		for out := range planes * ring {
			taps[out*planes*ring+out] = 1
		}
		return b.constant(taps, planes*ring, planes, 3, 3)
	}
	total := make([]float32, 2*2*ring)
	own := make([]float32, ring)
	for i := range ring {
		total[i], total[3*ring+i] = 1, 1
	}
	own[ring/2] = 3
	return blender{b, spread(1), spread(2), b.constant(total, 2, 2*ring, 1, 1), b.constant(own, ring, 1, 1)}
}

// blend weighs the ring at that distance by each cell's liking for its neighbours, and by their own confidence.
func (b blender) blend(flow, liking, confidence *graph.Node, distance int) *graph.Node {
	apart := [2]int{distance, distance}
	confidences := b.Try(nodes.Conv2D(confidence, b.spread, nil, nodes.ConvOptions{Dilation: apart, Padding: apart}))
	weights := b.Try(nodes.Softmax(b.add(b.scale(b.add(liking, confidences), 4), b.own), 1))
	flows := b.Try(nodes.Conv2D(b.extend(flow, distance, distance), b.spreadFlow, nil, nodes.ConvOptions{Dilation: apart}))
	return b.project(b.mul(flows, b.concat(weights, weights)), b.total)
}
