package format

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"github.com/x448/float16"

	"github.com/eddy/eddy/ir"
)

// NewTensor stores raw elements, and refers to their memory.
func NewTensor(element Element, shape []int, data []byte) Tensor {
	return Tensor{Element: element, Shape: Int64s(shape), Raw: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// Int64s widens integers to those of the format.
func Int64s(values []int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}

// Type is the type in which eddy holds the tensor. It is an error unless the file has as many elements as the shape says.
func (t *Tensor) Type() (ir.Type, error) {
	dtype, ok := t.Element.HeldAs()
	if !ok {
		return ir.Type{}, fmt.Errorf("tensor %q holds %v", t.Name, t.Element)
	}
	shape := make(ir.Shape, len(t.Shape))
	for axis, n := range t.Shape {
		shape[axis] = int(n)
	}
	if err := shape.Check(); err != nil {
		return ir.Type{}, fmt.Errorf("tensor %q: %w", t.Name, err)
	}
	stored := int64(t.listed().Shape.Size() * t.Element.size())
	if t.Raw != nil {
		stored = t.Raw.Size()
	}
	if needed := t.RawSize(); stored != needed {
		return ir.Type{}, fmt.Errorf("tensor %q has %d bytes of data, but %v%v needs %d", t.Name, stored, t.Element, shape, needed)
	}
	return ir.Type{DType: dtype, Shape: shape}, nil
}

// RawSize is the number of bytes that the shape calls for.
func (t *Tensor) RawSize() int64 {
	size := int64(t.Element.size())
	for _, n := range t.Shape {
		size *= n
	}
	return size
}

// listed is the list that holds elements of the tensor's type when they are not raw.
func (t *Tensor) listed() ir.Tensor {
	switch t.Element {
	case Float32:
		return vector(ir.Float32, t.Float32s)
	case Float64:
		return vector(ir.Float64, t.Float64s)
	case Int64:
		return vector(ir.Int64, t.Int64s)
	case Uint32:
		return vector(ir.Int64, t.Uint64s)
	}
	return vector(ir.Int64, t.Int32s)
}

func vector[T ir.Number](dtype ir.DType, list []T) ir.Tensor {
	return ir.Tensor{Type: ir.Type{DType: dtype, Shape: ir.Shape{len(list)}}, Data: ir.Reinterpret[byte](list)}
}

// Read copies the elements into a tensor of the type that [Tensor.Type] gives.
func (t *Tensor) Read(into ir.Tensor) error {
	switch {
	case t.Raw == nil && t.Element == Float16:
		widen(into, t.Int32s, fromFloat16)
	case t.Raw == nil && t.Element == BFloat16:
		widen(into, t.Int32s, fromBFloat16)
	case t.Raw == nil:
		into.Assign(t.listed())
	case t.Element == ElementOf(into.DType) && t.Element != Bool:
		return readAt(t.Raw, into.Data, 0)
	default:
		raw := ir.NewTensor(ir.Type{DType: ir.Uint8, Shape: ir.Shape{int(t.Raw.Size())}})
		if err := readAt(t.Raw, raw.Data, 0); err != nil {
			return err
		}
		t.Element.convert(into, raw)
	}
	return nil
}

// convert copies raw elements that eddy holds in another form.
func (e Element) convert(into, raw ir.Tensor) {
	switch e {
	case Bool: // Any byte but 0 becomes 1.
		into.Assign(raw)
	case Float16:
		widen(into, ir.Reinterpret[uint16](raw.Data), fromFloat16)
	case BFloat16:
		widen(into, ir.Reinterpret[uint16](raw.Data), fromBFloat16)
	case Int8:
		widen(into, ir.Reinterpret[int8](raw.Data), fromInteger[int8, int32])
	case Int16:
		widen(into, ir.Reinterpret[int16](raw.Data), fromInteger[int16, int32])
	case Uint16:
		widen(into, ir.Reinterpret[uint16](raw.Data), fromInteger[uint16, int32])
	case Uint32:
		widen(into, ir.Reinterpret[uint32](raw.Data), fromInteger[uint32, int64])
	}
}

func widen[From, To ir.Number](into ir.Tensor, from []From, convert func(From) To) {
	wide := ir.Reinterpret[To](into.Data)
	for i, v := range from {
		wide[i] = convert(v)
	}
}

func fromFloat16[T uint16 | int64](bits T) float32  { return float16.Frombits(uint16(bits)).Float32() }
func fromBFloat16[T uint16 | int64](bits T) float32 { return math.Float32frombits(uint32(bits) << 16) }
func fromInteger[From, To ir.Number](v From) To     { return To(v) }
