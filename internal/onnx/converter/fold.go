package converter

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// maxFoldedBytes bounds a folded constant that is larger than its operands, so that a broadcast cannot fill the file.
const maxFoldedBytes = 1 << 25

// ConvertOrFold is [Converter.Convert], but a result that depends on no input is evaluated now and stored in the model.
// The target then needs no operator for it. Some importers and compilers also fail on an operator that has only constants.
func (c *Converter) ConvertOrFold(given Call, evaluate func() (ir.Tensor, error)) (*Tensor, error) {
	result, err := c.Convert(given)
	if err != nil {
		var anyTargetErr error
		if result, anyTargetErr = (&Converter{Finite: c.Finite, Fixed: c.Fixed}).Convert(given); anyTargetErr != nil {
			return nil, err
		}
	}
	if !isFoldable(given, result) {
		return result, err
	}
	value, err := evaluate()
	if err != nil {
		return nil, err
	}
	result.value = model.Constant(value)
	return result, nil
}

func isFoldable(given Call, result *Tensor) bool {
	_, quantizes := given.Primitive.(ir.Quantize) // Compilers look for its operators, to compute in int8.
	isSmall := result.Bytes() <= maxFoldedBytes || slices.ContainsFunc(given.Operands, func(t *Tensor) bool { return t.Bytes() >= result.Bytes() })
	return isSmall && !quantizes && !result.content.free && !anyFree(result.lengths...)
}
