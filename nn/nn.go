// Package nn holds layers: ops together with the parameters that they own.
//
// A layer makes its parameters when it is first applied, sized from its input and
// named after it as in PyTorch; applying it again shares them. Layers return no
// error: see [graph.Graph.Try], and check [graph.Graph.Err] once at the end.
package nn

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Layer maps one node to another.
type Layer interface {
	Apply(x *graph.Node) *graph.Node
}

// Sequential applies its layers in turn.
type Sequential []Layer

// Apply implements [Layer].
func (s Sequential) Apply(x *graph.Node) *graph.Node {
	for i, layer := range s {
		if layer == nil {
			layer = Func(func(*graph.Node) (*graph.Node, error) { return nil, fmt.Errorf("layer %d of a Sequential is nil", i) })
		}
		x = layer.Apply(x)
	}
	return x
}

// Func makes a layer of any constructor of one node, such as [nodes.ReLU].
type Func func(x *graph.Node) (*graph.Node, error)

// Apply implements [Layer].
func (f Func) Apply(x *graph.Node) *graph.Node {
	g, err := graph.Of(x)
	if err != nil {
		return g.Try(nil, err)
	}
	return g.Try(f(x))
}

// with makes a layer of a constructor that takes one more argument.
func with[T any](build func(*graph.Node, T) (*graph.Node, error), argument T) Layer {
	return Func(func(x *graph.Node) (*graph.Node, error) { return build(x, argument) })
}

// ReLU is [nodes.ReLU].
func ReLU() Layer { return Func(nodes.ReLU) }

// LeakyReLU is [nodes.LeakyReLU].
func LeakyReLU(slope float64) Layer { return with(nodes.LeakyReLU, slope) }

// Dropout is [nodes.Dropout].
func Dropout(rate float64) Layer { return with(nodes.Dropout, rate) }

// Flatten is [nodes.Flatten].
func Flatten() Layer { return Func(nodes.Flatten) }

// MaxPool takes the maximum of squares of that side.
func MaxPool(side int) Layer { return with(nodes.MaxPool2D, nodes.PoolOptions{Kernel: both(side)}) }

// AvgPool takes the mean of squares of that side.
func AvgPool(side int) Layer { return with(nodes.AvgPool2D, nodes.PoolOptions{Kernel: both(side)}) }

func both(n int) [2]int { return [2]int{n, n} }

// owner builds a named layer's node. It makes each parameter once, with x's element type.
type owner struct {
	*graph.Graph
	name string
	x    *graph.Node
}

// own runs build if x has at least that many axes, and puts the layer's name before any error. After an
// error, each of the layer's fields that is still nil gets the stand-in, so that using it gives that error too.
func own(name string, x *graph.Node, rank int, fields []**graph.Node, build func(owner) (*graph.Node, error)) *graph.Node {
	y := Func(func(x *graph.Node) (*graph.Node, error) {
		if name == "" {
			return nil, errors.New("a layer with parameters needs a Name")
		}
		if x.Dims() < rank {
			return nil, fmt.Errorf("layer %q: it needs at least %d axes, but the input has shape %v", name, rank, x.Shape())
		}
		y, err := build(owner{graph.Wrap(x.Graph()), name, x})
		if err != nil {
			return nil, fmt.Errorf("layer %q: %w", name, err)
		}
		return y, nil
	}).Apply(x)
	if _, err := graph.Of(y); err != nil {
		for _, field := range fields {
			*field = cmp.Or(*field, y)
		}
	}
	return y
}

// leaf returns the node in a layer's field, which it fills on the first call.
func (o owner) leaf(field **graph.Node, role graph.Role, name string, init graph.Initialiser, shape ...int) *graph.Node {
	if *field == nil {
		*field = o.Leaf(role, o.name+"."+name, init, o.x.Dtype(), shape...)
	}
	return *field
}

// Weights holds a layer's parameters, once it has been applied.
type Weights struct{ Weight, Bias *graph.Node }

// fields lists those that a layer fills.
func (w *Weights) fields(noBias bool) []**graph.Node {
	if noBias {
		return []**graph.Node{&w.Weight}
	}
	return []**graph.Node{&w.Weight, &w.Bias}
}

func (o owner) weight(w *Weights, init graph.Initialiser, shape ...int) *graph.Node {
	if init == nil {
		init = graph.He
	}
	return o.leaf(&w.Weight, graph.Parameter, "weight", init, shape...)
}

func (o owner) bias(w *Weights, noBias bool, shape ...int) *graph.Node {
	if noBias {
		return nil
	}
	return o.leaf(&w.Bias, graph.Parameter, "bias", graph.Zeros, shape...)
}
