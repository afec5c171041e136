package nn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
)

// Forward makes a layer of a function, such as a method of a struct of layers.
type Forward func(x Value) Value

// Apply implements [Layer].
func (f Forward) Apply(x *graph.Node) *graph.Node { return f(Of(x)).node }

// Named gives a layer a name, which goes before the names of all layers and parameters within it.
func Named(name string, layer Layer) Layer { return named{name, layer} }

type named struct {
	name  string
	layer Layer
}

func (n named) Apply(x *graph.Node) *graph.Node {
	if n.layer == nil {
		return Of(x).Fail(fmt.Errorf("layer %q is nil", n.name)).node
	}
	defer Of(x).Scope(n.name).End()
	return n.layer.Apply(x)
}

// Scope is a name that goes before the names of all layers and parameters that are built until it ends.
type Scope struct{ leave func() }

// Scope starts a scope in v's graph. It is [Named] for a function of several values:
//
//	defer x.Scope("gru").End()
func (v Value) Scope(name string) Scope { return Scope{v.graph().EnterLayer(name)} }

// End ends the scope.
func (s Scope) End() { s.leave() }

// optionallyNamed is a layer that has parameters, or may have, and that can do without a name of its own.
type optionallyNamed interface{ lacksName() bool }

func (Forward) lacksName() bool      { return true }
func (s Sequential) lacksName() bool { return slices.ContainsFunc(s, lacksName) }

func lacksName(layer Layer) bool {
	l, isOptional := layer.(optionallyNamed)
	return isOptional && l.lacksName()
}

// Param is a parameter of v's element type, named within the current scope. The first call for a name makes it, and later ones share it.
func (v Value) Param(name string, init graph.Initialiser, shape ...int) Value {
	if v.Err() != nil {
		return v
	}
	g := v.graph()
	name = g.NameInLayer(name)
	for _, leaf := range g.Leaves(graph.Parameter, graph.Frozen) {
		if leaf.Name() != name {
			continue
		}
		if p := Of(leaf); p.Dtype() != v.Dtype() || !slices.Equal(p.BuiltShape(), shape) {
			return v.Fail(fmt.Errorf("parameter %q is %v, so it cannot also be %v%v", name, p, v.Dtype(), shape))
		}
		return Of(leaf)
	}
	return Of(g.Param(name, init, v.Dtype(), shape...))
}

// Params lists the parameters of the layer with a full name, and of all within it, that are not frozen. It is an error if there are none.
func Params(g *graph.Graph, layer string) ([]*graph.Node, error) {
	params := slices.DeleteFunc(g.Params(), func(p *graph.Node) bool { return !g.Expr(p).Origin.InLayer(layer) })
	if len(params) == 0 {
		return nil, cmp.Or(g.Err(), fmt.Errorf("the graph has no layer %q with parameters to train", layer))
	}
	return params, nil
}

// Freeze is [graph.Graph.Freeze] on a layer's [Params]. Its running statistics still move, as they do in
// PyTorch, unless [graph.Graph.SetLayerTraining] holds it in evaluation mode.
func Freeze(g *graph.Graph, layer string) error {
	params, err := Params(g, layer)
	if err != nil {
		return err
	}
	return g.Freeze(params...)
}
