package ir

// View is some of its operand's elements, read where they lie: its value's Window finds them.
// A pass puts it in the place of a [Crop] or a [Transpose] whose users all take strided operands.
type View struct{}

func (View) Name() string                             { return "view" }
func (View) Traits() Traits                           { return Traits{Kind: Aliased} }
func (View) Flops([]Type, Type) float64               { return 0 }
func (View) Check(operands []Type, result Type) error { return checkAlike(operands, 1, result) }

// Assembly is a tensor that the kernels of its operands have written already: each operand has a Window on it.
// A pass puts it in the place of a [Concat] or a [Transpose] whose operands' kernels give strided results.
type Assembly struct{}

func (Assembly) Name() string               { return "assembly" }
func (Assembly) Traits() Traits             { return Traits{Kind: Assembled} }
func (Assembly) Flops([]Type, Type) float64 { return 0 }

func (Assembly) Check(operands []Type, result Type) error {
	bytes := 0
	for _, t := range operands {
		bytes += t.Bytes()
	}
	return require(bytes == result.Bytes(), "the parts do not add up to the result")
}
