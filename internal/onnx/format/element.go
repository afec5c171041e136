package format

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Element is ONNX's number for an element type.
type Element int64

// The element types that are not narrower than a byte, apart from the 8-bit floats.
const (
	Float32 Element = iota + 1
	Uint8
	Int8
	Uint16
	Int16
	Int32
	Int64
	String
	Bool
	Float16
	Float64
	Uint32
	Uint64
	Complex64
	Complex128
	BFloat16
)

var elementNames = []string{
	"undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16", "float64",
	"uint32", "uint64", "complex64", "complex128", "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
	"uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2",
}

func (e Element) String() string {
	if e < 0 || int(e) >= len(elementNames) {
		return fmt.Sprintf("element type %d", int64(e))
	}
	return elementNames[e]
}

var elements = []Element{ir.Float32: Float32, ir.Float64: Float64, ir.Int32: Int32, ir.Int64: Int64, ir.Uint8: Uint8, ir.Bool: Bool}

// ElementOf is ONNX's name for one of eddy's element types.
func ElementOf(d ir.DType) Element { return elements[d] }

// DType is the type in which eddy computes on such elements, if there is one. Floats of 16 bits become float32.
func (e Element) DType() (_ ir.DType, ok bool) {
	if e == Float16 || e == BFloat16 {
		return ir.Float32, true
	}
	i := slices.Index(elements, e)
	return ir.DType(max(i, 0)), i >= 0
}

// HeldAs is like [Element.DType], but also widens the integers that eddy lacks. It serves stored tensors, such as quantised weights.
func (e Element) HeldAs() (_ ir.DType, ok bool) {
	switch e {
	case Int8, Int16, Uint16:
		return ir.Int32, true
	case Uint32:
		return ir.Int64, true
	}
	return e.DType()
}

// size is the length in a file, in bytes, of an element that can be held.
func (e Element) size() int {
	switch e {
	case Int8:
		return 1
	case Int16, Uint16, Float16, BFloat16:
		return 2
	case Uint32:
		return 4
	}
	dtype, _ := e.DType()
	return dtype.Size()
}
