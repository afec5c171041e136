package ir

import (
	"fmt"
)

// Composite is a primitive that carries its decomposition. A device either accepts it whole, or is given its parts.
type Composite interface {
	Primitive
	// Expand appends simpler values that compute what v does, and returns v's results. The primitive of v
	// is this one, and its operands are in the program already. The parts may be composites themselves.
	Expand(into *Program, v *Value) []*Value
}

// ResultOf is one result of a composite that has several. An op has one result, so it lowers to this; a
// pass then gathers those that have the same composite and operands, and the composite is computed once.
type ResultOf struct {
	Of    Formula
	Index int
}

func (r ResultOf) Name() string   { return r.Of.Name() }
func (r ResultOf) Traits() Traits { return r.Of.Traits() }

// Whole returns the value that computes all the results, given one that computes r.
func (r ResultOf) Whole(v *Value) *Value {
	return &Value{Primitive: r.Of, Operands: v.Operands, Type: r.Of.Results(TypesOf(v.Operands))[0], Origin: v.Origin}
}

func (r ResultOf) Expand(into *Program, v *Value) []*Value {
	return r.Of.Expand(into, r.Whole(v))[r.Index:][:1]
}

func (r ResultOf) Flops(operands []Type, _ Type) float64 {
	return r.Of.Flops(operands, r.Of.Results(operands)[0])
}

func (r ResultOf) Check(operands []Type, result Type) error {
	if err := r.Of.CheckOperands(operands); err != nil {
		return err
	}
	return checkResult(r.Of, r.Index, operands, result)
}

func (r ResultOf) channelsLast() Primitive {
	moved := InChannelsLast(r.Of)
	if moved == nil {
		return nil
	}
	return ResultOf{moved.(Formula), r.Index}
}

// checkFirstResult implements Check for a primitive with several results.
func checkFirstResult(p MultiResult, operands []Type, result Type) error {
	if err := p.CheckOperands(operands); err != nil {
		return err
	}
	return checkResult(p, 0, operands, result)
}

// checkResult checks the type of one of several results.
func checkResult(p MultiResult, index int, operands []Type, result Type) error {
	all := p.Results(operands)
	if index < 0 || index >= len(all) || !all[index].Equal(result) {
		return fmt.Errorf("that is not result %d of %v", index, all)
	}
	return nil
}

// Expansion returns the program that a composite expands to. Its inputs are the operands, by slot, and its outputs the results.
func Expansion(c Composite, operands []Type, result Type) *Program {
	p, whole := new(Program), &Value{Primitive: c, Type: result}
	for slot, t := range operands {
		whole.Operands = append(whole.Operands, p.Append(Origin{}, Input{slot}, t))
	}
	p.Outputs = c.Expand(p, whole)
	return p
}
