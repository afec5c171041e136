package models

import (
	"math"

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
	name                  string
	out, kernel, dilation int
	start, pace           float64 // the weight's first size and its rate of learning, where 1 is usual
	// onFrames makes it the first layer: it halves the size, and is nearly blind to flat colour.
	onFrames, noBias bool

	weight, bias nn.Value
}

func (c *conv) Apply(input *graph.Node) *graph.Node {
	x := nn.Of(input)
	defer x.Scope(c.name).End()
	if c.weight.Node() == nil {
		c.makeWeights(x)
	}
	if c.onFrames { // The kernel is even, and centred on the cells that halving makes.
		before, after := c.kernel/2-1, c.kernel/2
		x = x.PadEdges(nodes.EdgeOptions{Margins: [4]int{before, after, before, after}})
		return x.Conv2D(c.weight, c.bias, nodes.ConvOptions{Stride: [2]int{2, 2}}).Node()
	}
	margin := c.dilation * (c.kernel / 2)
	return x.Conv2D(c.weight, c.bias, nodes.ConvOptions{Padding: [2]int{margin, margin}, Dilation: [2]int{c.dilation, c.dilation}}).Node()
}

func (c *conv) makeWeights(x nn.Value) {
	in := x.BuiltShape()[1]
	w := x.Param("weight", graph.Normal(storedDeviation*c.start/c.pace), c.out, in, c.kernel, c.kernel)
	damp := func(share float64, axes ...int) nn.Value { return w.Sub(w.MeanKeep(axes...).Mul(share)) }
	switch {
	case c.onFrames:
		w = damp(0.95, 2, 3)
	case c.kernel > 1:
		w = damp(0.7, 2, 3)
		fallthrough
	default:
		w = damp(0.8, 1)
	}
	c.weight = w.Mul(c.pace * math.Sqrt(2/float64(in*c.kernel*c.kernel)) / storedDeviation)
	if !c.noBias {
		c.bias = x.Param("bias", graph.Zeros, c.out)
	}
}
