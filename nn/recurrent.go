package nn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/eddy/eddy/graph"
)

// Recurrent describes an [LSTM] or a [GRU], which have PyTorch's parameters and take sequences of shape
// [batch, steps, features]. The output has shape [batch, steps, Hidden], or twice as many features if it is bidirectional.
//
// The steps are unrolled, so each use takes any batch but only the number of steps that it was built with.
// Apply the layer again for another number: the parameters are shared.
type Recurrent struct {
	Name          string
	Hidden        int
	Layers        int     // stacked on each other; the default is 1
	Dropout       float64 // between those layers
	Bidirectional bool
	NoBias        bool

	params paramsByName
}

// LSTM is a long short-term memory.
type LSTM Recurrent

// GRU is a gated recurrent unit.
type GRU Recurrent

func (l *LSTM) lacksName() bool { return l.Name == "" }
func (g *GRU) lacksName() bool  { return g.Name == "" }

// Apply implements [Layer]. It starts from a state of zeros.
func (l *LSTM) Apply(x *graph.Node) *graph.Node {
	y, _, _ := l.Run(Of(x), Value{}, Value{})
	return y.node
}

// Apply implements [Layer]. It starts from a state of zeros.
func (g *GRU) Apply(x *graph.Node) *graph.Node {
	y, _ := g.Run(Of(x), Value{})
	return y.node
}

// Run returns the output, and the hidden and cell states after the last step. States have shape
// [Layers × directions, batch, Hidden], and the zero Value stands for zeros.
func (l *LSTM) Run(x, hidden, cell Value) (y, lastHidden, lastCell Value) {
	y, last := (*Recurrent)(l).run(x, []Value{hidden, cell}, 4, lstmStep)
	return y, last[0], last[1]
}

// Run returns the output, and the state after the last step. States have shape
// [Layers × directions, batch, Hidden], and the zero Value stands for zeros.
func (g *GRU) Run(x, hidden Value) (y, lastHidden Value) {
	y, last := (*Recurrent)(g).run(x, []Value{hidden}, 3, gruStep)
	return y, last[0]
}

// stepFunc gives the next states, of which the first is the hidden one. It takes the projections of the input and of the hidden state.
type stepFunc func(fromInput, fromHidden Value, states []Value) []Value

func lstmStep(fromInput, fromHidden Value, states []Value) []Value {
	gates := fromInput.Add(fromHidden).Chunk(1, 4)
	input, forget, candidate, output := gates[0].Sigmoid(), gates[1].Sigmoid(), gates[2].Tanh(), gates[3].Sigmoid()
	cell := forget.Mul(states[1]).Add(input.Mul(candidate))
	return []Value{output.Mul(cell.Tanh()), cell}
}

func gruStep(fromInput, fromHidden Value, states []Value) []Value {
	x, h := fromInput.Chunk(1, 3), fromHidden.Chunk(1, 3)
	reset, update := x[0].Add(h[0]).Sigmoid(), x[1].Add(h[1]).Sigmoid()
	candidate := x[2].Add(reset.Mul(h[2])).Tanh()
	return []Value{candidate.Add(update.Mul(states[0].Sub(candidate)))}
}

func (r *Recurrent) run(x Value, initial []Value, gates int, step stepFunc) (y Value, last []Value) {
	directions := []string{""}
	if r.Bidirectional {
		directions = append(directions, "_reverse")
	}
	layers := cmp.Or(r.Layers, 1)
	y = Of(own(r.Name, x.node, 0, nil, func(o owner) (*graph.Node, error) {
		if shape := x.BuiltShape(); len(shape) != 3 || shape[1] == 0 {
			return nil, fmt.Errorf("it needs sequences of shape [batch, steps, features] with at least one step, not %v", shape)
		}
		if min(r.Hidden, layers) < 1 {
			return nil, fmt.Errorf("Hidden and any Layers must be positive, but are %d and %d", r.Hidden, r.Layers)
		}
		states, err := r.firstStates(x, initial, layers*len(directions))
		if err != nil {
			return nil, err
		}
		sequence := x.Transpose(1, 0, 2) // With the steps on the first axis, each is one block of memory.
		for layer := range layers {
			if layer > 0 && r.Dropout != 0 {
				sequence = sequence.Dropout(r.Dropout)
			}
			outputs := make([]Value, len(directions))
			for d, direction := range directions {
				i := layer*len(directions) + d
				pass := pass{r, o, fmt.Sprint("_l", layer, direction), gates, step, d == 1}
				outputs[d], states[i] = pass.run(sequence, states[i])
			}
			sequence = Concat(2, outputs...)
		}
		for kind := range initial {
			var parts []Value
			for _, s := range states {
				parts = append(parts, s[kind])
			}
			last = append(last, Stack(0, parts...))
		}
		return sequence.Transpose(1, 0, 2).node, nil
	}))
	if y.Err() != nil {
		return y, slices.Repeat([]Value{y}, len(initial))
	}
	return y, last
}

// firstStates lists the states that each pass starts from.
func (r *Recurrent) firstStates(x Value, initial []Value, passes int) ([][]Value, error) {
	states := make([][]Value, passes)
	for _, given := range initial {
		var parts []Value
		switch want := []int{passes, x.BuiltShape()[0], r.Hidden}; {
		case given.node == nil:
			parts = slices.Repeat([]Value{x.NewFull(0, x.Size(0), r.Hidden)}, passes)
		case slices.Equal(given.BuiltShape(), want):
			parts = given.Unbind(0)
		default:
			return nil, cmp.Or(given.Err(), fmt.Errorf("a state must have shape %v, not %v", want, given.BuiltShape()))
		}
		for i := range states {
			states[i] = append(states[i], parts[i])
		}
	}
	return states, nil
}

// pass is one layer of a recurrent network, in one direction.
type pass struct {
	*Recurrent
	owner      owner
	suffix     string // of its parameters' names
	gates      int
	step       stepFunc
	isBackward bool
}

// run takes a sequence of shape [steps, batch, features], and returns the hidden state at each step, and the last states.
func (p pass) run(sequence Value, states []Value) (Value, []Value) {
	inputWeight := p.param("weight_ih", p.gates*p.Hidden, sequence.BuiltShape()[2])
	hiddenWeight := p.param("weight_hh", p.gates*p.Hidden, p.Hidden)
	var inputBias, hiddenBias Value
	if !p.NoBias {
		inputBias, hiddenBias = p.param("bias_ih", p.gates*p.Hidden), p.param("bias_hh", p.gates*p.Hidden)
	}
	projected := sequence.Linear(inputWeight, inputBias) // for all steps in one product
	if projected.Err() != nil {
		return projected, states
	}
	steps := projected.Unbind(0)
	order := slices.All[[]Value]
	if p.isBackward {
		order = slices.Backward[[]Value]
	}
	outputs := make([]Value, len(steps))
	for t, fromInput := range order(steps) {
		states = p.step(fromInput, states[0].Linear(hiddenWeight, hiddenBias), states)
		outputs[t] = states[0]
	}
	return Stack(0, outputs...), states
}

func (p pass) param(kind string, shape ...int) Value {
	limit := 1 / math.Sqrt(float64(p.Hidden))
	return p.owner.param(&p.params, kind+p.suffix, graph.Uniform(-limit, limit), shape...)
}
