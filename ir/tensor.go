package ir

import (
	"slices"
	"unsafe"

	"golang.org/x/exp/constraints"
)

// Number is the set of Go types that hold a tensor's elements.
type Number interface {
	constraints.Integer | constraints.Float
}

// Tensor is a dense array in the host's memory.
type Tensor struct {
	Type
	Data []byte
}

// NewTensor allocates a tensor of zeros.
func NewTensor(t Type) Tensor {
	aligned := make([]uint64, (t.Bytes()+7)/8)
	return Tensor{t, Reinterpret[byte](aligned)[:t.Bytes()]}
}

// Reinterpret returns the memory of s as elements of another type.
func Reinterpret[To, From Number](s []From) []To {
	length := len(s) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), length)
}

// Read converts t's elements into dst.
func Read[T Number](dst []T, t Tensor) {
	switch t.DType {
	case Float32:
		convert(dst, Reinterpret[float32](t.Data))
	case Float64:
		convert(dst, Reinterpret[float64](t.Data))
	case Int32:
		convert(dst, Reinterpret[int32](t.Data))
	case Int64:
		convert(dst, Reinterpret[int64](t.Data))
	case Uint8, Bool:
		convert(dst, t.Data)
	}
}

// Assign converts the elements of src into t as Go does, and to Bool by whether they differ from 0.
// It is for values that are known to be in range; [Tensor.AssignExact] checks them.
func (t Tensor) Assign(src Tensor) {
	switch t.DType {
	case Float32:
		Read(Reinterpret[float32](t.Data), src)
	case Float64:
		Read(Reinterpret[float64](t.Data), src)
	case Int32:
		Read(Reinterpret[int32](t.Data), src)
	case Int64:
		Read(Reinterpret[int64](t.Data), src)
	case Uint8:
		Read(t.Data, src)
	case Bool:
		src.eachBlock(func(start int, values []float64) {
			for i, v := range values {
				t.Data[start+i] = 0
				if v != 0 {
					t.Data[start+i] = 1
				}
			}
		})
	}
}

// Values returns a copy of the elements in float64.
func (t Tensor) Values() []float64 {
	values := make([]float64, t.Shape.Size())
	Read(values, t)
	return values
}

// TensorOf converts values into a new tensor.
func TensorOf(t Type, values ...float64) Tensor {
	tensor := NewTensor(t)
	tensor.SetValues(values)
	return tensor
}

// SetValues converts values into t's first elements.
func (t Tensor) SetValues(values []float64) {
	t.Assign(Tensor{Type{DType: Float64}, Reinterpret[byte](values)})
}

// As returns a copy with elements of another type.
func (t Tensor) As(dtype DType) Tensor {
	converted := NewTensor(Type{dtype, t.Shape})
	converted.Assign(t)
	return converted
}

// IsFinite reports whether no element is NaN or infinite.
func (t Tensor) IsFinite() bool {
	switch t.DType {
	case Float32:
		return allFinite(Reinterpret[float32](t.Data))
	case Float64:
		return allFinite(Reinterpret[float64](t.Data))
	}
	return true
}

// allFinite uses that NaN and the infinities, and only they, give NaN when multiplied by 0.
func allFinite[T constraints.Float](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return v*0 != 0 })
}

func convert[To, From Number](dst []To, src []From) {
	for i, v := range src {
		dst[i] = To(v)
	}
}
