package ir

import (
	"cmp"
	"errors"
)

// MatMul multiplies the matrices on the last two axes, each transposed first
// if Transpose says so. The leading axes are broadcast.
type MatMul struct{ Transpose [2]bool }

func (MatMul) Name() string   { return "matmul" }
func (MatMul) Traits() Traits { return Traits{Kind: Computed} }

func (m MatMul) Flops(operands []Type, result Type) float64 {
	_, depth := m.matrix(0, operands[0].Shape)
	return 2 * perElement(result) * float64(depth)
}

func (m MatMul) Check(operands []Type, result Type) error {
	if err := checkAlike(operands, 2, result); err != nil {
		return err
	}
	a, b, y := operands[0].Shape, operands[1].Shape, result.Shape
	if min(len(a), len(b), len(y)) < 2 {
		return errors.New("its tensors must have at least 2 axes")
	}
	rows, depth := m.matrix(0, a)
	otherDepth, cols := m.matrix(1, b)
	batch := y[:len(y)-2]
	return cmp.Or(
		require(depth == otherDepth, "the factors' inner lengths differ"),
		require(Broadcasts(a[:len(a)-2], batch) && Broadcasts(b[:len(b)-2], batch), "the leading axes do not broadcast"),
		checkShape("the result's matrices", y[len(batch):], Shape{rows, cols}),
	)
}

// matrix gives the size of operand i's matrices, after any transposition.
func (m MatMul) matrix(i int, s Shape) (rows, cols int) {
	rows, cols = s[len(s)-2], s[len(s)-1]
	if m.Transpose[i] {
		return cols, rows
	}
	return rows, cols
}
