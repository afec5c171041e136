package ir

// Random takes an int64 counter, and is float32 noise, uniform from 0 up to 1,
// that depends on the seed, the counter and each element's place alone.
type Random struct {
	Seed  uint64
	Start uint64 // the place of the first element, where the result is a part of a larger tensor
}

func (Random) Name() string               { return "random" }
func (Random) Traits() Traits             { return Traits{Kind: Computed} }
func (Random) Flops([]Type, Type) float64 { return 0 }

func (Random) Check(operands []Type, result Type) error {
	if err := checkArity(operands, 1); err != nil {
		return err
	}
	return require(operands[0].Equal(Type{DType: Int64}) && result.DType == Float32, "it takes an int64 scalar, and gives float32")
}
