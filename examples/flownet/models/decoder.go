package models

import (
	"fmt"

	"github.com/eddy/eddy/nn"
)

// decoder reads clues to the error of a flow. It adds a correction, and then blends neighbours from far to near.
type decoder struct {
	entry, head *conv
	body        []*conv
	distances   []int
}

func newDecoder(name string, width int, dilations, distances []int) decoder {
	layer := func(part string, out, kernel, dilation int, start, pace float64) *conv {
		return &conv{name: name + "." + part, out: out, kernel: kernel, dilation: dilation, start: start, pace: pace}
	}
	d := decoder{distances: distances, entry: layer("entry", width, 1, 1, 1, 1), head: layer("head", 3+ring*len(distances), 3, 1, 0.05, 0.5)}
	for i, dilation := range dilations {
		d.body = append(d.body, layer(fmt.Sprint("body.", i), width, 3, dilation, 0.5, 1))
	}
	return d
}

func (d decoder) improve(flow nn.Value, clues ...nn.Value) nn.Value {
	roughness := detail(flow, 5) // It is given twice, for large steps and for small ones.
	x := nn.Concat(1, append(clues, roughness, roughness.Mul(8).Tanh())...).Through(d.entry, leaky)
	for _, layer := range d.body {
		x = x.Add(x.Through(layer, leaky))
	}
	x = x.Through(d.head)
	correction, confidence := x.Slice(1, 0, 2), x.Slice(1, 2, 3)
	flow = flow.Add(correction)
	for i, distance := range d.distances {
		liking := x.Slice(1, 3+ring*i, 3+ring*(i+1))
		flow = blend(flow, liking, confidence, distance)
	}
	return flow
}
