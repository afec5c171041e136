package raft

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// convGRU is a gated recurrent unit with convolutions in place of its matrices.
type convGRU struct{ z, r, q nn.Layer }

// forward is the update of section 3.3. Its input there is the motion's features and the context, which the gates hold.
func (g convGRU) forward(h, x nn.Value) nn.Value {
	defer h.Scope("gru").End()
	hx := nn.Concat(1, h, x)
	z := hx.Through(g.z).Sigmoid()
	r := hx.Through(g.r).Sigmoid()
	q := nn.Concat(1, r.Mul(h), x).Through(g.q).Tanh()
	return z.RSub(1).Mul(h).Add(z.Mul(q))
}

// gateShape is what the gates of one unit share.
type gateShape struct {
	suffix string // of their names
	kernel [2]int
}

func newConvGRU(context nn.Value, hiddenSize int, shape gateShape) convGRU {
	named := func(name string) nn.Layer {
		return nn.Named(name+shape.suffix, &gate{context: context, hiddenSize: hiddenSize, kernel: shape.kernel})
	}
	return convGRU{z: named("convz"), r: named("convr"), q: named("convq")}
}

// gate is a convolution over the channels of the hidden state, the context and the motion. The context is the
// same in every iteration, so the gate convolves it once, and is then applied to the other two alone.
type gate struct {
	context    nn.Value
	hiddenSize int
	kernel     [2]int

	weight, fromContext nn.Value
}

func (g *gate) Apply(input *graph.Node) *graph.Node {
	x, options := nn.Of(input), nodes.ConvOptions{Padding: [2]int{g.kernel[0] / 2, g.kernel[1] / 2}}
	if g.weight.Node() == nil {
		contextSize := g.context.BuiltShape()[1]
		whole := x.Param("weight", uniformByFanIn, g.hiddenSize, x.BuiltShape()[1]+contextSize, g.kernel[0], g.kernel[1])
		parts := whole.Split(1, g.hiddenSize, contextSize, -1)
		g.weight = nn.Concat(1, parts[0], parts[2])
		g.fromContext = g.context.Conv2D(parts[1], x.Param("bias", graph.Zeros, g.hiddenSize), options)
	}
	return x.Conv2D(g.weight, nn.Value{}, options).Add(g.fromContext).Node()
}
