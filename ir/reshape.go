package ir

// Reshape is its operand under the result's shape. It moves no data.
type Reshape struct{}

func (Reshape) Name() string                             { return "reshape" }
func (Reshape) Traits() Traits                           { return Traits{Kind: Aliased} }
func (Reshape) Flops([]Type, Type) float64               { return 0 }
func (Reshape) Check(operands []Type, result Type) error { return checkSameBytes(operands, result) }
func (r Reshape) Adjoint(int) (Primitive, []int)         { return r, gradientOnly }

// checkSameBytes checks that there is one operand, with as much data as the result.
func checkSameBytes(operands []Type, result Type) error {
	if err := checkArity(operands, 1); err != nil {
		return err
	}
	return require(operands[0].Bytes() == result.Bytes(), "the sizes differ")
}
