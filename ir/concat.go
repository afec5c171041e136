package ir

import (
	"cmp"
	"fmt"
	"slices"
)

// Concat joins its operands along an axis.
type Concat struct{ Axis int }

func (Concat) Name() string               { return "concat" }
func (Concat) Traits() Traits             { return Traits{Kind: Computed} }
func (Concat) Flops([]Type, Type) float64 { return 0 }
func (c Concat) channelsLast() Primitive  { return Concat{movedAxis(c.Axis)} }

func (c Concat) Check(operands []Type, result Type) error {
	whole := result.Shape
	if err := cmp.Or(checkAlike(operands, len(operands), result), checkAxis(c.Axis, whole)); err != nil {
		return err
	}
	length := 0
	for _, t := range operands {
		part := t.Shape
		if len(part) != len(whole) || !slices.Equal(part[:c.Axis], whole[:c.Axis]) || !slices.Equal(part[c.Axis+1:], whole[c.Axis+1:]) {
			return fmt.Errorf("shapes %v and %v differ beside axis %d", part, whole, c.Axis)
		}
		length += part[c.Axis]
	}
	return require(length == whole[c.Axis], "the parts do not add up to the result")
}
