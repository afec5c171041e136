package models

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

var leaky = nn.LeakyReLU(0.1)

// storedDeviation is the typical size of a stored weight, whatever its layer's fan-in, so that one learning rate suits all.
const storedDeviation = 0.07

// conv is a convolution whose weight is stored in a form that trains fast. Neighbouring pixels are alike, and so are
// channels after a ReLU; so a filter's mean moves its output far more than the rest of it does, and would
// limit the learning rate. The stored weight's means are therefore damped.
type conv struct {
	builder
	name                  string
	out, kernel, dilation int
	start, pace           float64 // the weight's first size and its rate of learning, where 1 is usual
	// onFrames makes it the first layer: it halves the size, and is nearly blind to flat colour.
	onFrames, noBias bool

	weight, bias *graph.Node
}

func (c *conv) Apply(x *graph.Node) *graph.Node {
	if c.Err() != nil {
		return x
	}
	if c.weight == nil {
		c.makeWeights(x.Shape()[1])
	}
	if c.onFrames { // The kernel is even, and centred on the cells of halve.
		return c.Try(nodes.Conv2D(c.extend(x, c.kernel/2-1, c.kernel/2), c.weight, c.bias, nodes.ConvOptions{Stride: [2]int{2, 2}}))
	}
	margin := c.dilation * (c.kernel / 2)
	return c.Try(nodes.Conv2D(x, c.weight, c.bias, nodes.ConvOptions{Padding: [2]int{margin, margin}, Dilation: [2]int{c.dilation, c.dilation}}))
}

func (c *conv) makeWeights(in int) {
	w := c.Param(c.name+".weight", graph.Normal(storedDeviation*c.start/c.pace), tensor.Float32, c.out, in, c.kernel, c.kernel)
	damp := func(share float64, axes ...int) *graph.Node {
		return c.sub(w, c.scale(c.Try(nodes.Mean(w, nodes.ReduceOptions{Axes: axes, Keep: true})), share))
	}
	switch {
	case c.onFrames:
		w = damp(0.95, 2, 3)
	case c.kernel > 1:
		w = damp(0.7, 2, 3)
		fallthrough
	default:
		w = damp(0.8, 1)
	}
	c.weight = c.scale(w, c.pace*math.Sqrt(2/float64(in*c.kernel*c.kernel))/storedDeviation)
	if !c.noBias {
		c.bias = c.Param(c.name+".bias", graph.Zeros, tensor.Float32, c.out)
	}
}
