package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks what every pass must keep true of a program.
func (p *Program) Verify() error {
	defined := make(map[*Value]bool, len(p.Values))
	undefined := func(v *Value) bool { return !defined[v] }
	for i, v := range p.Values {
		err := v.verify()
		if defined[v] {
			err = errors.New("it is computed twice")
		}
		if slices.ContainsFunc(v.Operands, undefined) {
			err = errors.New("an operand is not computed before it")
		}
		if err != nil {
			return fmt.Errorf("value %%%d, %s of %v: %w", i, v.Primitive.Name(), v.Origin.Node, err)
		}
		defined[v] = true
	}
	if slices.ContainsFunc(p.Outputs, undefined) {
		return errors.New("an output is never computed")
	}
	return nil
}

func (v *Value) verify() error {
	if err := v.Type.Shape.Check(); err != nil {
		return err
	}
	for _, operand := range v.Operands {
		if !v.fits(operand.Type) {
			return fmt.Errorf("an operand of %v cannot give %v", operand.Type, v.Type)
		}
	}
	return nil
}

// fits checks the primitives that passes create or reshape.
func (v *Value) fits(operand Type) bool {
	from, to := operand.Shape, v.Type.Shape
	switch p := v.Primitive.(type) {
	case Reshape, Copy:
		return operand.Bytes() == v.Type.Bytes()
	case Transpose:
		return len(p.Order) == len(from) && slices.Equal(Permute(from, p.Order), to)
	case Unary, Binary, Gate, Chain, Cast, Broadcast:
		return Broadcasts(from, to)
	case Reduce:
		return Broadcasts(to, from)
	}
	return true
}

// Broadcasts reports whether repeating a tensor of shape from can give shape to.
func Broadcasts(from, to Shape) bool {
	return len(from) <= len(to) &&
		slices.EqualFunc(from, to[len(to)-len(from):], func(f, t int) bool { return f == t || f == 1 })
}
