package ir

import "cmp"

// TopK lists the int64 places of the largest elements along an axis, or of the smallest, in order. The result's
// length on that axis says how many. NaN is larger than any number, and the earlier of two equal elements comes first.
type TopK struct {
	Axis     int
	Smallest bool
}

func (TopK) Name() string                          { return "top_k" }
func (TopK) Traits() Traits                        { return Traits{Kind: Computed} }
func (TopK) Flops(operands []Type, _ Type) float64 { return perElement(operands[0]) }
func (t TopK) channelsLast() Primitive             { return TopK{movedAxis(t.Axis), t.Smallest} }

func (t TopK) Check(operands []Type, result Type) error {
	if err := checkArity(operands, 1); err != nil {
		return err
	}
	x := operands[0].Shape
	if err := cmp.Or(checkAxis(t.Axis, x), checkAxis(t.Axis, result.Shape)); err != nil {
		return err
	}
	return cmp.Or(
		require(result.DType == Int64, "the result must be int64"),
		checkShape("the result", result.Shape, x.With(t.Axis, min(result.Shape[t.Axis], x[t.Axis]))),
	)
}
