package safetensors

import (
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/eddy/eddy/ir"
)

// element is one of the format's element types.
type element struct {
	name  string
	size  int                   // in the file
	dtype ir.DType              // in memory
	widen func(dst, src []byte) // nil if the bytes are the same in both
}

// elements starts with the types that are written, in the order of [ir.DType].
var elements = []element{
	ir.Float32: {"F32", 4, ir.Float32, nil},
	ir.Float64: {"F64", 8, ir.Float64, nil},
	ir.Int32:   {"I32", 4, ir.Int32, nil},
	ir.Int64:   {"I64", 8, ir.Int64, nil},
	ir.Uint8:   {"U8", 1, ir.Uint8, nil},
	ir.Bool:    {"BOOL", 1, ir.Bool, each(func(v uint8) uint8 { return min(v, 1) })},
	{"F16", 2, ir.Float32, each(float16.Float16.Float32)},
	{"BF16", 2, ir.Float32, each(func(v uint16) float32 { return math.Float32frombits(uint32(v) << 16) })},
	{"I8", 1, ir.Int32, each(func(v int8) int32 { return int32(v) })},
	{"I16", 2, ir.Int32, each(func(v int16) int32 { return int32(v) })},
	{"U16", 2, ir.Int32, each(func(v uint16) int32 { return int32(v) })},
	{"U32", 4, ir.Int64, each(func(v uint32) int64 { return int64(v) })},
}

func (e element) String() string { return e.name }

// each makes a widening function out of the conversion of one element.
func each[From, To ir.Number](convert func(From) To) func(dst, src []byte) {
	return func(dst, src []byte) {
		converted := ir.Reinterpret[To](dst)
		for i, v := range ir.Reinterpret[From](src) {
			converted[i] = convert(v)
		}
	}
}

func elementNamed(name string) (element, error) {
	i := slices.IndexFunc(elements, func(e element) bool { return e.name == name })
	if i < 0 {
		return element{}, fmt.Errorf("element type %.20q is not one of %v", name, elements)
	}
	return elements[i], nil
}
