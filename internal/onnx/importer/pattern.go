package importer

import (
	"math"
	"slices"
)

// pattern tests how a value was computed. Patterns are tested from left to right, so one may refer to what an earlier one has bound.
type pattern func(v *value) bool

// made matches the result of an operator whose first inputs match. It tries the operands of Add and Mul in both orders.
func made(operator string, inputs ...pattern) pattern {
	return func(v *value) bool {
		c := v.producer
		if c == nil || c.op != operator || c.opset < 7 || len(c.pins) > 0 || len(c.inputs) < len(inputs) {
			return false
		}
		matches := func(values []*value) bool {
			for i, p := range inputs {
				if values[i] == nil || !p(values[i]) {
					return false
				}
			}
			return true
		}
		return matches(c.inputs) || (operator == "Add" || operator == "Mul") && matches([]*value{c.inputs[1], c.inputs[0]})
	}
}

// bind matches anything, and keeps it.
func bind(to **value) pattern {
	return func(v *value) bool {
		*to = v
		return true
	}
}

// same matches what has been bound.
func same(bound **value) pattern { return func(v *value) bool { return v == *bound } }

func either(choices ...pattern) pattern {
	return func(v *value) bool { return slices.ContainsFunc(choices, func(p pattern) bool { return p(v) }) }
}

func both(first, second pattern) pattern { return func(v *value) bool { return first(v) && second(v) } }

// anyNumber matches a constant scalar, or a vector of one element, and keeps it.
func (im *importer) anyNumber(to *float64) pattern {
	return func(v *value) bool {
		number, ok := im.number(v)
		if ok {
			*to = number
		}
		return ok && im.rankOf(v) <= 1
	}
}

// near matches a number as float32 holds it.
func (im *importer) near(want float64) pattern {
	return func(v *value) bool {
		var got float64
		return im.anyNumber(&got)(v) && math.Abs(got-want) <= 1e-6*math.Abs(want)
	}
}
