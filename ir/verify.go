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
		var err error
		switch {
		case slices.ContainsFunc(v.Operands, undefined):
			err = errors.New("an operand is not computed before it")
		case defined[v]:
			err = errors.New("it is computed twice")
		default:
			err = v.Check()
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

// Check returns an error unless v's primitive can give its type from its operands.
func (v *Value) Check() error {
	if err := v.Type.Shape.Check(); err != nil {
		return err
	}
	if v.Primitive.Traits().Kind == 0 {
		return errors.New("its traits name no kind")
	}
	if err := v.checkLinks(); err != nil {
		return err
	}
	operands := TypesOf(v.Operands)
	if err := v.Primitive.Check(operands, v.Type); err != nil {
		return fmt.Errorf("%v cannot give %v: %w", operands, v.Type, err)
	}
	return nil
}

// checkLinks checks what a primitive cannot tell from its operands' types.
func (v *Value) checkLinks() error {
	if v.Window != nil && len(v.Window.Strides) != len(v.Type.Shape) {
		return errors.New("its window has another rank")
	}
	switch p := v.Primitive.(type) {
	case Extract:
		if len(v.Operands) == 1 {
			all := v.Operands[0].ResultTypes()
			return require(p.Index >= 0 && p.Index < len(all) && all[p.Index].Equal(v.Type), "its operand has no such result")
		}
	case View:
		return require(v.Window != nil, "it has no window")
	case Assembly:
		return require(!slices.ContainsFunc(v.Operands, func(part *Value) bool { return part.Window == nil }), "a part has no window")
	}
	return nil
}
