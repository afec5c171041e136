package models

import (
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// decoder reads clues to the error of a flow. It adds a correction, and then blends neighbours from far to near.
type decoder struct {
	blender
	entry, head *conv
	body        []*conv
	distances   []int
}

func newDecoder(b blender, name string, width int, dilations, distances []int) decoder {
	layer := func(part string, out, kernel, dilation int, start, pace float64) *conv {
		return &conv{builder: b.builder, name: name + "." + part, out: out, kernel: kernel, dilation: dilation, start: start, pace: pace}
	}
	d := decoder{blender: b, distances: distances, entry: layer("entry", width, 1, 1, 1, 1), head: layer("head", 3+ring*len(distances), 3, 1, 0.05, 0.5)}
	for i, dilation := range dilations {
		d.body = append(d.body, layer(fmt.Sprint("body.", i), width, 3, dilation, 0.5, 1))
	}
	return d
}

func (d decoder) improve(flow *graph.Node, clues ...*graph.Node) *graph.Node {
	roughness := d.lessLocalMean(flow, 5) // twice, for large steps and for small ones
	x := leaky.Apply(d.entry.Apply(d.concat(append(clues, roughness, d.Try(nodes.Tanh(d.scale(roughness, 8))))...)))
	for _, layer := range d.body {
		x = d.add(x, leaky.Apply(layer.Apply(x)))
	}
	x = d.head.Apply(x)
	flow, confidence := d.add(flow, d.channels(x, 0, 2)), d.channels(x, 2, 1)
	for i, distance := range d.distances {
		flow = d.blend(flow, d.channels(x, 3+ring*i, ring), confidence, distance)
	}
	return flow
}
