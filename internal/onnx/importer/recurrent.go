package importer

import (
	"strings"

	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// maxSteps is the longest sequence that is unrolled.
const maxSteps = 1 << 13

// cell is a kind of recurrent layer.
type cell struct {
	gates, states int
	activations   []string // the defaults
	// step takes the input's part of all gates, and the states, the hidden one first. It returns the next states.
	step func(d direction, fromInput node, states []node) []node
}

var (
	plainCell = cell{1, 1, []string{"Tanh"}, plainStep}
	gruCell   = cell{3, 1, []string{"Sigmoid", "Tanh"}, gruStep}
	lstmCell  = cell{4, 2, []string{"Sigmoid", "Tanh", "Tanh"}, lstmStep}
)

// direction is the weights with which a layer reads a sequence one way.
type direction struct {
	*call
	width                  int
	weight, bias, peephole node // those for the hidden state; the last two may be nil
	activations            []func(node) node
}

// gate is the part of x's last axis that belongs to one gate.
func (d direction) gate(x node, i int) node { return slice(x, -1, i*d.width, (i+1)*d.width) }

func plainStep(d direction, fromInput node, states []node) []node {
	return []node{d.activations[0](add(fromInput, must(nodes.Linear(states[0], d.weight, d.bias))))}
}

func gruStep(d direction, fromInput node, states []node) []node {
	hidden := states[0]
	fromHidden := must(nodes.Linear(hidden, d.weight, d.bias))
	update := d.activations[0](add(d.gate(fromInput, 0), d.gate(fromHidden, 0)))
	reset := d.activations[0](add(d.gate(fromInput, 1), d.gate(fromHidden, 1)))
	var recalled node
	if d.flag("linear_before_reset") {
		recalled = mul(reset, d.gate(fromHidden, 2))
	} else {
		recalled = d.gate(must(nodes.Linear(mul(reset, hidden), d.weight, d.bias)), 2)
	}
	candidate := d.activations[1](add(d.gate(fromInput, 2), recalled))
	return []node{add(candidate, mul(update, sub(hidden, candidate)))}
}

// lstmStep has its gates in ONNX's order: input, output, forget, and the candidate.
func lstmStep(d direction, fromInput node, states []node) []node {
	sums := add(fromInput, must(nodes.Linear(states[0], d.weight, d.bias)))
	opened := func(gate int, memory node) node {
		if d.peephole == nil {
			return d.activations[0](d.gate(sums, gate))
		}
		return d.activations[0](add(d.gate(sums, gate), mul(d.gate(d.peephole, gate), memory)))
	}
	memory := add(mul(opened(2, states[1]), states[1]), mul(opened(0, states[1]), d.activations[1](d.gate(sums, 3))))
	return []node{mul(opened(1, memory), d.activations[2](memory)), memory}
}

// recurrent unrolls a layer. It gives the hidden state of every step, and then each last state.
func recurrent(kind cell) operator {
	return several(func(c *call) []node {
		c.ignore("output_sequence", "activation_alpha", "activation_beta") // No supported activation has an attribute.
		if c.flag("input_forget") {
			c.refuse("input_forget")
		}
		x, isBatchFirst := c.in(0), c.flag("layout")
		requireRank(x, 3, 3)
		if isBatchFirst {
			x = transposed(x, 1, 0, 2)
		}
		backwards := c.choice("direction", "forward", map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}})
		byOutput := make([][]node, 1+kind.states)
		for i, isBackward := range backwards {
			for output, y := range c.unroll(kind, x, i, isBackward) {
				byOutput[output] = append(byOutput[output], y)
			}
		}
		outputs := []node{must(nodes.Stack(1, byOutput[0]...))}
		if isBatchFirst {
			outputs[0] = transposed(outputs[0], 2, 0, 1, 3)
		}
		for _, states := range byOutput[1:] {
			outputs = append(outputs, must(nodes.Stack(c.int("layout", 0), states...)))
		}
		return outputs
	})
}

// ofDirection takes one direction's part of an input along an axis. It is nil if the input is left out.
func (c *call) ofDirection(input, axis, i int) node {
	if c.value(input) == nil {
		return nil
	}
	return squeezed(slice(c.in(input), axis, i, i+1), axis)
}

// unroll builds one direction for as many steps as the example has. A shorter sequence is padded, and its last states are picked out.
func (c *call) unroll(kind cell, x node, i int, isBackward bool) []node {
	steps, length := shapeOf(x)[0], lengthOf(x, 0)
	if steps < 1 || steps > maxSteps {
		c.refuse("%d steps, outside 1 to %d", steps, maxSteps)
	}
	x = requireEqual(x, maximum(length, ints(x, steps)), ints(x, steps), c.op+" has %d steps, but was unrolled for at most %d; import it with a longer example")
	ends := c.optional(4)
	ordered := func(sequences node) node {
		switch {
		case isBackward && ends != nil:
			return reversedUpTo(sequences, ends, 0, 1)
		case isBackward:
			return must(nodes.Flip(sequences, 0))
		}
		return sequences
	}
	d, inputBias := c.direction(kind, i)
	padded := must(nodes.PadBy(ordered(x), 0, ints(x, 0), sub(ints(x, steps), length)))
	fromInput := must(nodes.Linear(padded, c.ofDirection(1, 0, i), inputBias))
	states, history := make([]node, kind.states), make([][]node, kind.states)
	for s := range states {
		states[s] = c.ofDirection(5+s, c.int("layout", 0), i)
		if states[s] == nil {
			states[s] = full(scalar(x, 0), concat(0, lengthOf(x, 1), ints(x, d.width)))
		}
	}
	for _, step := range must(nodes.Unbind(fromInput, 0)) {
		states = kind.step(d, step, states)
		for s, state := range states {
			history[s] = append(history[s], state)
		}
	}
	last := unsqueezed(shifted(length, -1), 1, 2)
	if ends != nil {
		last = onAxis(shifted(cast(ends, ir.Int64), -1), 1, 3)
	}
	stacked := make([]node, kind.states)
	for s, each := range history {
		stacked[s] = must(nodes.Stack(0, each...))
		states[s] = squeezed(must(nodes.Gather(stacked[s], last, 0)), 0)
	}
	hidden := narrow(stacked[0], 0, ints(x, 0), length)
	if ends != nil { // Past its own end, a sequence gives zeros.
		hidden = where(atLeast(last, positions(x, 0)), hidden, scalar(x, 0))
	}
	return append([]node{ordered(hidden)}, states...)
}

// direction also returns the bias of the input's product, which may be nil.
func (c *call) direction(kind cell, i int) (d direction, inputBias node) {
	c.required(1)
	requireRank(c.in(2), 3, 3)
	d = direction{call: c, width: shapeOf(c.in(2))[2], weight: c.ofDirection(2, 0, i)}
	size := kind.gates * d.width
	require(c.int("hidden_size", d.width) == d.width && shapeOf(d.weight)[0] == size, "the recurrent weights %v do not fit hidden_size", shapeOf(c.in(2)))
	if biases := c.ofDirection(3, 0, i); biases != nil {
		inputBias, d.bias = slice(biases, 0, 0, size), slice(biases, 0, size, nodes.End)
		if c.op != "GRU" { // Both are added to the same sums, so once for all steps will do.
			inputBias = add(inputBias, d.bias)
			d.bias = nil
		}
	}
	if c.op == "LSTM" {
		d.peephole = c.ofDirection(7, 0, i)
	}
	names := kind.activations
	if a := c.attribute("activations", format.TextsKind); a != nil {
		require(len(a.Texts) >= (i+1)*len(names), "it has too few activations")
		names = a.Texts[i*len(names):][:len(names)]
	}
	for _, name := range names {
		d.activations = append(d.activations, c.recurrentActivation(name))
	}
	return d, inputBias
}

func (c *call) recurrentActivation(name string) func(node) node {
	f := map[string]func(node) (node, error){"sigmoid": nodes.Sigmoid, "tanh": nodes.Tanh, "relu": nodes.ReLU}[strings.ToLower(name)]
	if f == nil {
		c.refuse("activation %s", name)
	}
	return func(x node) node { return must(f(x)) }
}
