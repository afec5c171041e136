package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Conv2D is [nodes.Conv2D], or with Transposed [nodes.ConvTranspose2D].
type Conv2D struct {
	Name                      string
	Out, Kernel               int
	Stride, Padding, Dilation int
	OutputPadding, Groups     int
	Transposed, NoBias        bool
	Init                      graph.Initialiser // for the weight; the default is [graph.He]
	Weights

	// Each of these is a height and a width. If it is set, it takes the place of the one number above.
	KernelHW, StrideHW, PaddingHW, DilationHW, OutputPaddingHW [2]int
}

func (c *Conv2D) lacksName() bool { return c.Name == "" }

// Apply implements [Layer].
func (c *Conv2D) Apply(x *graph.Node) *graph.Node {
	kernel := cmp.Or(c.KernelHW, both(c.Kernel))
	return convolution[nodes.ConvOptions]{
		name: c.Name, out: c.Out, kernel: kernel[:], groups: c.Groups, transposed: c.Transposed, noBias: c.NoBias, init: c.Init, weights: &c.Weights,
		convolve: nodes.Conv2D, convolveTransposed: nodes.ConvTranspose2D,
	}.apply(x, nodes.ConvOptions{
		Stride: cmp.Or(c.StrideHW, both(c.Stride)), Padding: cmp.Or(c.PaddingHW, both(c.Padding)), Dilation: cmp.Or(c.DilationHW, both(c.Dilation)),
		OutputPadding: cmp.Or(c.OutputPaddingHW, both(c.OutputPadding)), Groups: c.Groups,
	})
}

// Conv1D is [nodes.Conv1D], or with Transposed [nodes.ConvTranspose1D].
type Conv1D struct {
	Name                      string
	Out, Kernel               int
	Stride, Padding, Dilation int
	OutputPadding, Groups     int
	Transposed, NoBias        bool
	Init                      graph.Initialiser // for the weight; the default is [graph.He]
	Weights
}

func (c *Conv1D) lacksName() bool { return c.Name == "" }

// Apply implements [Layer].
func (c *Conv1D) Apply(x *graph.Node) *graph.Node {
	return convolution[nodes.Conv1DOptions]{
		name: c.Name, out: c.Out, kernel: []int{c.Kernel}, groups: c.Groups, transposed: c.Transposed, noBias: c.NoBias, init: c.Init, weights: &c.Weights,
		convolve: nodes.Conv1D, convolveTransposed: nodes.ConvTranspose1D,
	}.apply(x, nodes.Conv1DOptions{Stride: c.Stride, Padding: c.Padding, Dilation: c.Dilation, OutputPadding: c.OutputPadding, Groups: c.Groups})
}

// Conv3D is [nodes.Conv3D], or with Transposed [nodes.ConvTranspose3D]. Triples are depth, height and width.
type Conv3D struct {
	Name                                             string
	Out, Groups                                      int
	Kernel, Stride, Padding, Dilation, OutputPadding [3]int
	Transposed, NoBias                               bool
	Init                                             graph.Initialiser // for the weight; the default is [graph.He]
	Weights
}

func (c *Conv3D) lacksName() bool { return c.Name == "" }

// Apply implements [Layer].
func (c *Conv3D) Apply(x *graph.Node) *graph.Node {
	return convolution[nodes.Conv3DOptions]{
		name: c.Name, out: c.Out, kernel: c.Kernel[:], groups: c.Groups, transposed: c.Transposed, noBias: c.NoBias, init: c.Init, weights: &c.Weights,
		convolve: nodes.Conv3D, convolveTransposed: nodes.ConvTranspose3D,
	}.apply(x, nodes.Conv3DOptions{Stride: c.Stride, Padding: c.Padding, Dilation: c.Dilation, OutputPadding: c.OutputPadding, Groups: c.Groups})
}

// convolution is a convolutional layer in any number of dimensions.
type convolution[Options any] struct {
	name               string
	out, groups        int
	kernel             []int
	transposed, noBias bool
	init               graph.Initialiser
	weights            *Weights

	convolve, convolveTransposed func(x, weight, bias *graph.Node, o Options) (*graph.Node, error)
}

func (c convolution[Options]) apply(x *graph.Node, options Options) *graph.Node {
	return own(c.name, x, 2+len(c.kernel), c.weights.fields(c.noBias), func(o owner) (*graph.Node, error) {
		groups, shortest := cmp.Or(c.groups, 1), slices.Min(c.kernel)
		if min(c.out, shortest, groups) < 1 {
			return nil, fmt.Errorf("Out, Kernel and any Groups must be positive, but are %d, %d and %d", c.out, shortest, c.groups)
		}
		// The weight's first two axes are for the outputs and the inputs, or the reverse if it is transposed.
		first, second := c.out, x.Shape()[1]
		convolve := c.convolve
		if c.transposed {
			first, second = second, first
			convolve = c.convolveTransposed
		}
		if second%groups != 0 {
			return nil, fmt.Errorf("%d groups do not divide %d channels", groups, second)
		}
		weight := o.weight(c.weights, c.init, append([]int{first, second / groups}, c.kernel...)...)
		return convolve(x, weight, o.bias(c.weights, c.noBias, c.out), options)
	})
}
