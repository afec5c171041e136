package ir_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/ir"
)

// verify checks a program that applies one primitive. The first shape is the result's.
func verify(p ir.Primitive, shapes []ir.Shape) error {
	program := new(ir.Program)
	for slot, shape := range shapes[1:] {
		program.Append(ir.Origin{}, ir.Input{Slot: slot}, ir.Type{Shape: shape})
	}
	program.Append(ir.Origin{}, p, ir.Type{Shape: shapes[0]}, slices.Clone(program.Values)...)
	return program.Verify()
}

func TestVerifyRefusesAnyWrongLength(t *testing.T) {
	conv := ir.Conv{Stride: [2]int{1, 1}, Padding: [2]int{1, 0}, Dilation: [2]int{1, 2}, Groups: 2}
	input, weight, output := ir.Shape{2, 6, 9, 9}, ir.Shape{4, 3, 3, 3}, ir.Shape{2, 4, 9, 5}
	finding := func(role ir.ConvRole) ir.Conv {
		other := conv
		other.Find = role
		return other
	}
	for _, c := range []struct {
		p      ir.Primitive
		shapes []ir.Shape
	}{
		{conv, []ir.Shape{output, input, weight}},
		{finding(ir.ConvInput), []ir.Shape{input, output, weight}},
		{finding(ir.ConvWeight), []ir.Shape{weight, input, output}},
		{ir.MatMul{Transpose: [2]bool{false, true}}, []ir.Shape{{2, 3, 5}, {2, 3, 4}, {5, 4}}},
		{ir.Correlation{Reach: 1, Stride: 1, Margin: 1}, []ir.Shape{{2, 9, 7, 7}, input, input}},
		{ir.Concat{Axis: 1}, []ir.Shape{{2, 7}, {2, 3}, {2, 4}}},
		{ir.Transpose{Order: []int{1, 0}}, []ir.Shape{{3, 2}, {2, 3}}},
		{ir.Mul, []ir.Shape{{2, 3}, {2, 3}, {3}}},
	} {
		require.NoError(t, verify(c.p, c.shapes), c.p.Name())
		require.Error(t, verify(c.p, c.shapes[:len(c.shapes)-1]), "%s with an operand missing", c.p.Name())
		for i, shape := range c.shapes {
			for axis, n := range shape {
				wrong := slices.Clone(c.shapes)
				wrong[i] = shape.With(axis, n+2)
				require.Error(t, verify(c.p, wrong), "%s of %v", c.p.Name(), wrong)
			}
		}
	}
}

// A warp's image may have any size, so it is not in the table above.
func TestVerifyChecksAWarp(t *testing.T) {
	warp, image, flow := ir.GridSample{Coordinates: ir.Displacement}, ir.Shape{2, 6, 9, 9}, ir.Shape{2, 2, 9, 9}
	require.NoError(t, verify(warp, []ir.Shape{image, image, flow}))
	for axis, n := range image {
		require.Error(t, verify(warp, []ir.Shape{image.With(axis, n+1), image, flow}), axis)
		require.Error(t, verify(warp, []ir.Shape{image, image, flow.With(axis, flow[axis]+1)}), axis)
	}
}

type withoutKind struct{ ir.Copy }

func (withoutKind) Traits() ir.Traits { return ir.Traits{} }

func TestVerifyRefusesEmptyTraits(t *testing.T) {
	require.ErrorContains(t, verify(withoutKind{}, []ir.Shape{{2}, {2}}), "no kind")
}
