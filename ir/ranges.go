package ir

import (
	"fmt"
	"math"
)

// Bounds returns the least finite number of an element type, and the least number above its range.
// A float64 holds both exactly, which it would not do for the largest int64.
func (d DType) Bounds() (least, above float64) {
	switch d {
	case Float32:
		return -math.MaxFloat32, 0x1p128 - 0x1p103 // From here on, a number rounds to infinity.
	case Int32:
		return -0x1p31, 0x1p31
	case Int64:
		return -0x1p63, 0x1p63
	case Uint8:
		return 0, 256
	case Bool:
		return 0, 2
	}
	return -math.MaxFloat64, math.Inf(1)
}

// Covers reports whether every value of another element type is in d's range, so that a cast cannot fail.
// Bool covers every type, since any number is either 0 or not.
func (d DType) Covers(other DType) bool {
	if d == Bool {
		return true
	}
	least, above := d.Bounds()
	otherLeast, otherAbove := other.Bounds()
	return least <= otherLeast && otherAbove <= above
}

// Holds reports whether an element can be the number: exactly for an integer or a bool, and but for rounding for a float.
func (d DType) Holds(number float64) bool {
	return d.inRange(number) && (d.IsFloat() || number == math.Trunc(number))
}

// inRange reports whether a number is in d's range once it is rounded to a float or truncated to an integer.
func (d DType) inRange(number float64) bool {
	least, above := d.Bounds()
	if d.IsFloat() {
		return math.Abs(number) < above || math.IsInf(number, 0) || math.IsNaN(number)
	}
	return least <= math.Trunc(number) && number < above
}

// CheckRange returns an error that names the first element outside the range of a type.
// A fraction is in range if its whole part is; NaN and the infinities are in the range of floats only.
func (t Tensor) CheckRange(of DType) error {
	if of.Covers(t.DType) {
		return nil
	}
	least, above := of.Bounds()
	inRange := func(v float64) bool { return least <= v && v < above || of.inRange(v) } // The first test is the faster.
	return t.checkEach(inRange, "%v is out of range for %v", of)
}

// AssignExact is [Tensor.Assign], but returns an error, and leaves t as it is, if an element of src is
// out of range, or has a fraction that an integer would lose. Floats are rounded to the nearest.
func (t Tensor) AssignExact(src Tensor) error {
	if err := src.CheckRange(t.DType); err != nil {
		return err
	}
	if src.DType.IsFloat() && !t.DType.IsFloat() {
		if err := src.checkEach(t.DType.Holds, "%v is no %v", t.DType); err != nil {
			return err
		}
	}
	t.Assign(src)
	return nil
}

// checkEach formats an error with the first element that is not valid, and an element type.
func (t Tensor) checkEach(valid func(float64) bool, format string, dtype DType) (err error) {
	t.eachBlock(func(start int, values []float64) {
		for i, v := range values {
			if err != nil || valid(v) {
				continue
			}
			var element any = v
			if t.DType == Int64 {
				element = Reinterpret[int64](t.Data)[start+i] // The float64 may be rounded.
			}
			err = fmt.Errorf(format, element, dtype)
		}
	})
	return err
}

// eachBlock calls visit with all of t's data as float64, a few elements at a time, and with the index of the first.
func (t Tensor) eachBlock(visit func(start int, values []float64)) {
	const blockSize = 512
	size := t.DType.Size()
	count := len(t.Data) / size
	block := make([]float64, min(count, blockSize))
	for start := 0; start < count; start += blockSize {
		end := min(start+blockSize, count)
		Read(block, Tensor{t.Type, t.Data[start*size : end*size]})
		visit(start, block[:end-start])
	}
}
