package nn

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// MultiHeadAttention has the parameters of PyTorch's MultiheadAttention, and takes sequences of shape [batch, length, features].
type MultiHeadAttention struct {
	Name    string
	Heads   int
	Causal  bool    // each position attends only to itself and those before it
	Dropout float64 // on the attention's weights
	NoBias  bool

	params paramsByName
	output *Linear
}

func (a *MultiHeadAttention) lacksName() bool { return a.Name == "" }

// Apply implements [Layer], as self-attention.
func (a *MultiHeadAttention) Apply(x *graph.Node) *graph.Node {
	return a.Attend(Of(x), Of(x), Of(x), Value{}).node
}

// Attend returns a sequence of the queries' shape. The keys and values may have another length, and other features.
// The mask may be the zero Value. Otherwise it broadcasts to [batch, heads, queries, keys], and is that of
// [nodes.Attention]: floats are added to the scores, and bools are true where a query may attend.
func (a *MultiHeadAttention) Attend(queries, keys, values, mask Value) Value {
	return Of(own(a.Name, queries.node, 0, nil, func(o owner) (*graph.Node, error) {
		sequences := []Value{queries, keys, values}
		for _, s := range sequences {
			if len(s.BuiltShape()) != 3 {
				return nil, cmp.Or(s.Err(), fmt.Errorf("it needs sequences of shape [batch, length, features], not %v", s.BuiltShape()))
			}
		}
		width := queries.BuiltShape()[2]
		if a.Heads < 1 || width%a.Heads != 0 {
			return nil, fmt.Errorf("%d heads do not divide %d features", a.Heads, width)
		}
		heads := a.project(o, sequences, width)
		for i, s := range heads {
			heads[i] = s.Reshape(s.Size(0), s.Size(1), a.Heads, width/a.Heads).Transpose(0, 2, 1, 3)
		}
		attended := heads[0].Attention(heads[1], heads[2], nodes.AttentionOptions{Mask: mask.node, Causal: a.Causal, Dropout: a.Dropout})
		if a.output == nil {
			a.output = &Linear{Name: "out_proj", Out: width, NoBias: a.NoBias, Init: graph.Glorot}
		}
		return a.output.Apply(attended.Transpose(0, 2, 1, 3).Reshape(queries.Shape()).node), nil
	}))
}

// project gives the queries, keys and values their weights. As in PyTorch, those are one parameter if all three have the same features.
func (a *MultiHeadAttention) project(o owner, sequences []Value, width int) []Value {
	weights, biases := make([]Value, 3), make([]Value, 3)
	if sequences[1].BuiltShape()[2] == width && sequences[2].BuiltShape()[2] == width {
		weights = o.param(&a.params, "in_proj_weight", graph.Glorot, 3*width, width).Chunk(0, 3)
	} else {
		for i, name := range []string{"q_proj_weight", "k_proj_weight", "v_proj_weight"} {
			weights[i] = o.param(&a.params, name, graph.Glorot, width, sequences[i].BuiltShape()[2])
		}
	}
	if !a.NoBias {
		biases = o.param(&a.params, "in_proj_bias", graph.Zeros, 3*width).Chunk(0, 3)
	}
	projected := make([]Value, 3)
	for i, s := range sequences {
		projected[i] = s.Linear(weights[i], biases[i])
	}
	return projected
}
