package ir

// View is some of its operand's elements, read where they lie: its value's Window finds them.
// A pass puts it in the place of a [Crop] or a [Transpose] whose users all take strided operands.
type View struct{}

func (View) Name() string                             { return "view" }
func (View) Traits() Traits                           { return Traits{Kind: Aliased} }
func (View) Flops([]Type, Type) float64               { return 0 }
func (View) Check(operands []Type, result Type) error { return checkAlike(operands, 1, result) }
