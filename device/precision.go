package device

import (
	"fmt"
	"slices"
)

// Precision is the narrowest format to which convolutions, correlations and matrix products of float32
// may round their factors. Sums and tensors stay float32. A device that gains nothing by it does not round.
type Precision uint8

// The precisions keep 24, 11 and 8 significant bits.
const (
	Float32 Precision = iota
	TF32
	BFloat16
)

var precisionNames = []string{"float32", "tf32", "bfloat16"}

func (p Precision) String() string {
	if int(p) >= len(precisionNames) {
		return fmt.Sprintf("Precision(%d)", uint8(p))
	}
	return precisionNames[p]
}

// MarshalText implements [encoding.TextMarshaler].
func (p Precision) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Precision) UnmarshalText(text []byte) error {
	i := slices.Index(precisionNames, string(text))
	if i < 0 {
		return fmt.Errorf("there is no precision %q: choose from %v", text, precisionNames)
	}
	*p = Precision(i)
	return nil
}
