package nn

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Conv2D is [nodes.Conv2D], or with Transposed [nodes.ConvTranspose2D], on square kernels.
type Conv2D struct {
	Name                      string
	Out, Kernel               int
	Stride, Padding, Dilation int
	OutputPadding, Groups     int
	Transposed, NoBias        bool
	Init                      graph.Initialiser // for the weight; the default is [graph.He]
	Weights
}

// Apply implements [Layer].
func (c *Conv2D) Apply(x *graph.Node) *graph.Node {
	return own(c.Name, x, 4, c.fields(c.NoBias), func(o owner) (*graph.Node, error) {
		if min(c.Out, c.Kernel, cmp.Or(c.Groups, 1)) < 1 {
			return nil, fmt.Errorf("Out, Kernel and any Groups must be positive, but are %d, %d and %d", c.Out, c.Kernel, c.Groups)
		}
		options := nodes.ConvOptions{
			Stride: both(c.Stride), Padding: both(c.Padding), Dilation: both(c.Dilation), OutputPadding: both(c.OutputPadding), Groups: c.Groups,
		}
		// The weight's first two axes are for the outputs and the inputs, or the reverse if it is transposed.
		first, second := c.Out, x.Shape()[1]
		convolve := nodes.Conv2D
		if c.Transposed {
			first, second = second, first
			convolve = nodes.ConvTranspose2D
		}
		groups := cmp.Or(c.Groups, 1)
		if second%groups != 0 {
			return nil, fmt.Errorf("%d groups do not divide %d channels", groups, second)
		}
		weight := o.weight(&c.Weights, c.Init, first, second/groups, c.Kernel, c.Kernel)
		return convolve(x, weight, o.bias(&c.Weights, c.NoBias, c.Out), options)
	})
}

// Linear is [nodes.Linear], on the last axis.
type Linear struct {
	Name   string
	Out    int
	NoBias bool
	Init   graph.Initialiser // for the weight; the default is [graph.He]
	Weights
}

// Apply implements [Layer].
func (l *Linear) Apply(x *graph.Node) *graph.Node {
	return own(l.Name, x, 2, l.fields(l.NoBias), func(o owner) (*graph.Node, error) {
		if l.Out < 1 {
			return nil, fmt.Errorf("Out must be positive, but is %d", l.Out)
		}
		return nodes.Linear(x, o.weight(&l.Weights, l.Init, l.Out, x.Shape()[x.Dims()-1]), o.bias(&l.Weights, l.NoBias, l.Out))
	})
}
