package ir

import (
	"errors"
	"math"
	"slices"
)

// Strided asks a device for a primitive on tensors that are windows on larger buffers. It stands only in
// requests. A device that declines it gets dense tensors instead, and the copies that those take.
//
// Each buffer of the launch starts at its tensor's first element. A window's Offset
// only tells how far that is from an aligned address. The gaps of a result belong to other tensors.
type Strided struct {
	Of                Primitive
	Operands, Results []Window
}

func (s Strided) Name() string { return s.Of.Name() }
func (s Strided) Traits() Traits {
	return Traits{Kind: Computed, CanFail: s.Of.Traits().CanFail, CanFailOnIntegers: s.Of.Traits().CanFailOnIntegers}
}
func (s Strided) Flops(operands []Type, result Type) float64 { return s.Of.Flops(operands, result) }

func (s Strided) Check(operands []Type, result Type) error {
	if err := s.Of.Check(operands, result); err != nil {
		return err
	}
	if !windowsFit(s.Operands, operands) || !windowsFit(s.Results, ResultTypes(s.Of, operands, result)) {
		return errors.New("each tensor needs a window of its rank")
	}
	return nil
}

func windowsFit(windows []Window, types []Type) bool {
	return slices.EqualFunc(windows, types, func(w Window, t Type) bool { return len(w.Strides) == len(t.Shape) })
}

// ShortestRun is the least [Window.Run] among the tensors that have gaps, or [math.MaxInt] if all are dense.
func (s Strided) ShortestRun(operands []Type, result Type) int {
	types, shortest := slices.Concat(operands, ResultTypes(s.Of, operands, result)), math.MaxInt
	for i, w := range slices.Concat(s.Operands, s.Results) {
		if shape := types[i].Shape; !w.IsDense(shape) {
			shortest = min(shortest, w.Run(shape))
		}
	}
	return shortest
}

// AsStrided returns p if it is [Strided], and else p with dense windows.
func AsStrided(p Primitive, operands []Type, result Type) Strided {
	if strided, ok := p.(Strided); ok {
		return strided
	}
	s := Strided{Of: p}
	for _, t := range operands {
		s.Operands = append(s.Operands, Dense(t.Shape))
	}
	for _, t := range ResultTypes(p, operands, result) {
		s.Results = append(s.Results, Dense(t.Shape))
	}
	return s
}
