package ir

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Loop is element-wise work and reductions that run as one kernel, so that what lies between
// them stays in registers or in the cache. Its work may use what one of its reductions has found.
//
// The body's inputs are the loop's operands, by slot, and its outputs are the loop's results. Its
// other values are literals, reshapes, and those for which [CanJoinLoop] holds. All have one element type.
type Loop struct{ Body *Program }

// CanJoinLoop reports whether a loop's body may compute v.
func CanJoinLoop(v *Value) bool {
	switch v.Primitive.(type) {
	case Reduce, Broadcast:
		return v.Type.DType.IsFloat()
	}
	return IsElementwise(v.Primitive)
}

// LoopOf returns the loop that computes a single primitive.
func LoopOf(p Primitive, operands []Type, result Type) Loop {
	body, inputs := new(Program), make([]*Value, len(operands))
	for slot, t := range operands {
		inputs[slot] = body.Append(Origin{}, Input{slot}, t)
	}
	body.Outputs = []*Value{body.Append(Origin{}, p, result, inputs...)}
	return Loop{body}
}

// Name lists the primitives of a short loop, and counts those of a long one.
func (l Loop) Name() string {
	const mostNames = 8
	var names []string
	for _, v := range l.Body.Values {
		if v.IsComputed() {
			names = append(names, v.Primitive.Name())
		}
	}
	if len(names) > mostNames {
		return fmt.Sprint("loop_of_", len(names))
	}
	return strings.Join(names, "+")
}

// String prints the body on one line, in which $0 is the first operand.
func (l Loop) String() string {
	names := map[*Value]string{}
	list := func(values []*Value) string {
		listed := make([]string, len(values))
		for i, v := range values {
			listed[i] = names[v]
		}
		return strings.Join(listed, ", ")
	}
	var steps []string
	for _, v := range l.Body.Values {
		if input, ok := v.Primitive.(Input); ok {
			names[v] = fmt.Sprint("$", input.Slot)
			continue
		}
		names[v] = fmt.Sprint("t", len(steps))
		steps = append(steps, fmt.Sprintf("%s: %s(%s)", names[v], v.Primitive.Name(), list(v.Operands)))
	}
	return fmt.Sprintf("{%s; return %s}", strings.Join(steps, "; "), list(l.Body.Outputs))
}

func (l Loop) Traits() Traits {
	return Traits{Kind: Computed, CanFail: slices.ContainsFunc(l.Body.Values, (*Value).CanFail)}
}

func (l Loop) Flops([]Type, Type) (flops float64) {
	for _, v := range l.Body.Values {
		flops += v.Flops()
	}
	return flops
}

func (l Loop) Results([]Type) []Type { return TypesOf(l.Body.Outputs) }

func (l Loop) Check(operands []Type, result Type) error { return checkFirstResult(l, operands, result) }

func (l Loop) CheckOperands(operands []Type) error {
	if l.Body == nil || len(l.Body.Outputs) == 0 {
		return errors.New("its body has no output")
	}
	for i, output := range l.Body.Outputs {
		if !output.IsComputed() || slices.Index(l.Body.Outputs, output) != i {
			return errors.New("its body must compute each output, and list it once")
		}
	}
	for _, v := range l.Body.Values {
		fits := v.Type.DType == l.Body.Outputs[0].Type.DType
		switch p := v.Primitive.(type) {
		case Input:
			fits = fits && p.Slot >= 0 && p.Slot < len(operands) && operands[p.Slot].Equal(v.Type)
		case Literal, Reshape:
		default:
			fits = fits && CanJoinLoop(v)
		}
		if !fits {
			return fmt.Errorf("its body cannot hold %s of %v", v.Primitive.Name(), v.Type)
		}
	}
	return l.Body.Verify()
}

// Expand copies the body.
func (l Loop) Expand(into *Program, loop *Value) []*Value {
	copies := map[*Value]*Value{}
	for _, v := range l.Body.Values {
		if input, ok := v.Primitive.(Input); ok {
			copies[v] = loop.Operands[input.Slot]
		} else {
			copies[v] = into.Append(loop.Origin, v.Primitive, v.Type, lookUp(copies, v.Operands)...)
		}
	}
	return lookUp(copies, l.Body.Outputs)
}

// CanOverwrite reports whether a primitive's kernel may write a result over an operand of the same size.
func CanOverwrite(p Primitive, result, operand int) bool {
	loop, ok := p.(Loop)
	if !ok {
		return IsElementwise(p)
	}
	target := loop.Body.Outputs[result]
	if _, reduces := target.Primitive.(Reduce); reduces {
		return false
	}
	// The operand must have been read for the last time when the target is written. That
	// is sure if the target needs all that reads it, be that directly or by being computed again.
	needed := map[*Value]bool{target: true}
	for _, v := range slices.Backward(loop.Body.Values) {
		for _, arg := range v.Operands {
			needed[arg] = needed[arg] || needed[v]
		}
	}
	reads := map[*Value]bool{}
	for _, v := range loop.Body.Values {
		switch {
		case v.Primitive == Primitive(Input{operand}):
			reads[v] = true
		case !slices.ContainsFunc(v.Operands, func(arg *Value) bool { return reads[arg] }):
		case !needed[v] || v.Type.Shape.Size() > target.Type.Shape.Size():
			return false
		default:
			_, reduces := v.Primitive.(Reduce)
			reads[v] = v != target && !reduces
		}
	}
	return true
}

// lookUp returns what stands for each of the values.
func lookUp(replacements map[*Value]*Value, values []*Value) []*Value {
	found := make([]*Value, len(values))
	for i, v := range values {
		found[i] = replacements[v]
	}
	return found
}
