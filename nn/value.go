package nn

//go:generate go run ./internal/gen

import (
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// Value is a node with a method for each operator in package nodes, so that formulas chain:
//
//	h = z.RSub(1).Mul(h).Add(z.Mul(q))
//
// No method returns an error. A value that could not be built carries its error, and so does
// all that is built on it. [Value.Err] returns that, as do the optimisers and the executor.
//
// The zero Value stands for an optional argument that is left out, such as a bias.
type Value struct{ node *graph.Node }

// Of wraps a node, which eddy or Gorgonia may have built.
func Of(n *graph.Node) Value { return Value{n} }

// Input is [graph.Graph.Input].
func Input(g *graph.Graph, name string, dtype tensor.Dtype, shape ...int) Value {
	return Of(g.Input(name, dtype, shape...))
}

// Node returns the node, to be fed, fetched or minimised.
func (v Value) Node() *graph.Node { return v.node }

// Nodes returns the node of each value.
func Nodes(values ...Value) []*graph.Node {
	all := make([]*graph.Node, len(values))
	for i, v := range values {
		all[i] = v.node
	}
	return all
}

// Err returns the first error on the way to v, with the calls that led to it.
func (v Value) Err() error {
	if v.node != nil && v.node.Graph() == nil { // Gorgonia's constants belong to no graph.
		return nil
	}
	_, err := graph.Of(v.node)
	return err
}

// Dtype is v's element type. It is float32 for the zero Value.
func (v Value) Dtype() tensor.Dtype {
	if v.node == nil {
		return tensor.Float32
	}
	return v.node.Dtype()
}

// String gives v's element type and built shape, or its error.
func (v Value) String() string {
	if err := v.Err(); err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(v.Dtype(), v.BuiltShape())
}

// Through applies layers in turn.
func (v Value) Through(layers ...Layer) Value {
	for i, layer := range layers {
		if layer == nil {
			return v.Fail(fmt.Errorf("layer %d of those given to Through is nil", i))
		}
		v = Of(layer.Apply(v.node))
	}
	return v
}

// Fail returns a value that carries an error, as a failed operator does. If v has an error already, that one is kept.
func (v Value) Fail(err error) Value {
	if v.node != nil && v.Err() != nil {
		return v
	}
	return Of(v.graph().Try(v.node, err))
}

// Const is a constant of v's element type, in v's graph. Its numbers fill the shape in row order.
func (v Value) Const(numbers []float64, shape ...int) Value {
	return v.try(graph.Build(func(in []*graph.Expr) *graph.Expr { return constant(in[0].Type.DType, numbers, shape) }, v.node))
}

// graph returns v's graph. If v has an error, all that is built in that graph fails too.
func (v Value) graph() *graph.Graph {
	g, _ := graph.Of(v.node)
	return g
}

// try wraps the results of a constructor that was applied to v.
func (v Value) try(n *graph.Node, err error) Value {
	if err != nil {
		return v.Fail(err)
	}
	return Of(n)
}

func (v Value) tryPair(a, b *graph.Node, err error) (Value, Value) {
	return v.try(a, err), v.try(b, err)
}

// tryList is try for a list. After an error the list still has count values, so that indexing it does not panic.
func (v Value) tryList(count int, all []*graph.Node, err error) []Value {
	if err != nil {
		return slices.Repeat([]Value{v.Fail(err)}, min(max(count, 1), maxFailedParts))
	}
	values := make([]Value, len(all))
	for i, n := range all {
		values[i] = Of(n)
	}
	return values
}

// maxFailedParts bounds a list of values that carry an error. It is also the length of one whose true length is unknown.
const maxFailedParts = 4096

func first(values []Value) Value {
	if len(values) == 0 {
		return Value{}
	}
	return values[0]
}

// Split is [nodes.Split].
func (v Value) Split(axis int, lengths ...int) []Value {
	parts, err := nodes.Split(v.node, axis, lengths...)
	return v.tryList(len(lengths), parts, err)
}

// Chunk is [nodes.Chunk].
func (v Value) Chunk(axis, count int) []Value {
	parts, err := nodes.Chunk(v.node, axis, count)
	return v.tryList(count, parts, err)
}

// Unbind is [nodes.Unbind].
func (v Value) Unbind(axis int) []Value {
	parts, err := nodes.Unbind(v.node, axis)
	return v.tryList(maxFailedParts, parts, err)
}
