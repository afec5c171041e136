// Package nn is for writing models: [Value] chains operators into formulas, and layers own parameters.
//
// A layer makes its parameters when it is first applied, sized from its input; applying it again shares them.
// Their names come from nesting, as in a PyTorch state_dict: see [Named] and [Sequential]. A layer's own Name
// goes after those of the layers around it, and may be empty if there are any.
//
// Nothing here returns an error while a model is built. Check [Value.Err] or [graph.Graph.Err] once, at the end.
package nn

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Layer maps one node to another.
type Layer interface {
	Apply(x *graph.Node) *graph.Node
}

// Sequential applies its layers in turn. A [Forward], and a layer with parameters but no Name, is named by
// its index, as is a Sequential that holds one of those. Other layers keep their names.
type Sequential []Layer

// Apply implements [Layer].
func (s Sequential) Apply(x *graph.Node) *graph.Node {
	for i, layer := range s {
		if layer == nil {
			layer = Func(func(*graph.Node) (*graph.Node, error) { return nil, fmt.Errorf("layer %d of a Sequential is nil", i) })
		}
		if lacksName(layer) {
			layer = Named(strconv.Itoa(i), layer)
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

// GELU is [nodes.GELU].
func GELU() Layer { return Func(nodes.GELU) }

// SiLU is [nodes.SiLU].
func SiLU() Layer { return Func(nodes.SiLU) }

// Tanh is [nodes.Tanh].
func Tanh() Layer { return Func(nodes.Tanh) }

// Sigmoid is [nodes.Sigmoid].
func Sigmoid() Layer { return Func(nodes.Sigmoid) }

// Dropout is [nodes.Dropout].
func Dropout(rate float64) Layer { return with(nodes.Dropout, rate) }

// Flatten is [nodes.Flatten].
func Flatten() Layer { return Func(nodes.Flatten) }

// MaxPool takes the maximum of squares of that side.
func MaxPool(side int) Layer { return with(nodes.MaxPool2D, nodes.PoolOptions{Kernel: both(side)}) }

// AvgPool takes the mean of squares of that side.
func AvgPool(side int) Layer { return with(nodes.AvgPool2D, nodes.PoolOptions{Kernel: both(side)}) }

func both(n int) [2]int { return [2]int{n, n} }

// owner builds a named layer's node. It makes each parameter once.
type owner struct {
	*graph.Graph
	dtype tensor.Dtype // of the parameters: the input's, unless the layer changes it
}

// own runs build if x has at least that many axes, and puts the layer's name before any error. After an
// error, each of the layer's fields that is still nil gets the stand-in, so that using it gives that error too.
func own(name string, x *graph.Node, rank int, fields []**graph.Node, build func(owner) (*graph.Node, error)) *graph.Node {
	y := Func(func(x *graph.Node) (*graph.Node, error) {
		g := graph.Wrap(x.Graph())
		fullName := g.NameInLayer(name)
		if fullName == "" {
			return nil, errors.New("a layer with parameters needs a Name, or a place in a Sequential or in Named")
		}
		defer g.EnterLayer(name)()
		if x.Dims() < rank {
			return nil, fmt.Errorf("layer %q: it needs at least %d axes, but the input has shape %v", fullName, rank, x.Shape())
		}
		y, err := build(owner{g, x.Dtype()})
		if err != nil {
			return nil, fmt.Errorf("layer %q: %w", fullName, err)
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
		*field = o.Leaf(role, o.NameInLayer(name), init, o.dtype, shape...)
	}
	return *field
}

// paramsByName holds the parameters of a layer that has too many kinds of them for a field each.
type paramsByName map[string]*graph.Node

// param is leaf for a parameter among those.
func (o owner) param(params *paramsByName, name string, init graph.Initialiser, shape ...int) Value {
	if *params == nil {
		*params = paramsByName{}
	}
	node := (*params)[name]
	(*params)[name] = o.leaf(&node, graph.Parameter, name, init, shape...)
	return Of(node)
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
