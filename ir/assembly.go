package ir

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
