// Package values converts between Gorgonia's values and the IR's tensors.
package values

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

var dtypes = []tensor.Dtype{
	ir.Float32: tensor.Float32, ir.Float64: tensor.Float64, ir.Int32: tensor.Int32, ir.Int64: tensor.Int64, ir.Uint8: tensor.Uint8, ir.Bool: tensor.Bool,
}

// Dtype is Gorgonia's name for an element type.
func Dtype(d ir.DType) tensor.Dtype { return dtypes[d] }

// TypeOf checks an element type and a shape. Go's int is taken as the integer of its size.
func TypeOf(dtype tensor.Dtype, shape []int) (ir.Type, error) {
	switch {
	case dtype == tensor.Int && dtype.Size() == 8:
		dtype = tensor.Int64
	case dtype == tensor.Int:
		dtype = tensor.Int32
	}
	i := slices.Index(dtypes, dtype)
	if i < 0 {
		return ir.Type{}, fmt.Errorf("element type %v is not supported: use one of %v", dtype.Type, dtypes)
	}
	t := ir.Type{DType: ir.DType(i), Shape: slices.Clone(shape)}
	return t, t.Shape.Check()
}

// Read returns a value's elements in row order. They share its memory unless it is a view with gaps or in another order.
func Read(v gorgonia.Value) (t ir.Tensor, shared bool, err error) {
	view, err := viewOf(v)
	if err != nil || view.strides == nil {
		return view.Tensor, err == nil, err
	}
	if t, err = Alloc(view.Type); err != nil {
		return ir.Tensor{}, false, err
	}
	view.each(t, func(own, packed []byte) { copy(packed, own) })
	return t, false, nil
}

// Write overwrites a value with a tensor of its element type and size.
func Write(v gorgonia.Value, t ir.Tensor) error {
	view, err := viewOf(v)
	switch {
	case err != nil:
		return err
	case view.DType != t.DType || view.Bytes() != t.Bytes():
		return fmt.Errorf("%v cannot hold %v", view.Type, t.Type)
	case view.strides == nil:
		copy(view.Data, t.Data)
	default:
		view.each(t, func(own, packed []byte) { copy(own, packed) })
	}
	return nil
}

// Alloc returns a tensor of zeros.
func Alloc(t ir.Type) (ir.Tensor, error) {
	data, err := memory.Alloc(t.Bytes())
	return ir.Tensor{Type: t, Data: data}, err
}

// Dense wraps a tensor's memory as elements of dtype, which [TypeOf] takes to the tensor's.
func Dense(t ir.Tensor, dtype tensor.Dtype) *tensor.Dense {
	if t.Shape.IsEmpty() {
		return emptyDense(t.Shape, dtype)
	}
	backing := reflect.SliceAt(dtype.Type, unsafe.Pointer(unsafe.SliceData(t.Data)), t.Shape.Size())
	if len(t.Shape) == 0 {
		return tensor.New(tensor.FromScalar(backing.Index(0).Interface()))
	}
	return tensor.New(tensor.WithShape(t.Shape...), tensor.WithBacking(backing.Interface()))
}

// emptyDense is a tensor of no elements. Gorgonia's Data method takes the address of a tensor's first byte, and
// would panic without one, so the tensor gets a byte wherever that is too little to count as an element.
func emptyDense(shape ir.Shape, dtype tensor.Dtype) *tensor.Dense {
	dense := tensor.New(tensor.WithShape(shape...), tensor.Of(dtype))
	if dtype.Size() > 1 {
		dense.Raw = ir.Reinterpret[byte](make([]uint64, 1))[:1]
	}
	return dense
}

var scalars = map[tensor.Dtype]gorgonia.Scalar{
	tensor.Float32: new(gorgonia.F32), tensor.Float64: new(gorgonia.F64), tensor.Int: new(gorgonia.I),
	tensor.Int32: new(gorgonia.I32), tensor.Int64: new(gorgonia.I64), tensor.Uint8: new(gorgonia.U8), tensor.Bool: new(gorgonia.B),
}

// Value is [Dense], but gives the scalar types that Gorgonia's machines expect at rank 0.
func Value(t ir.Tensor, dtype tensor.Dtype) gorgonia.Value {
	if len(t.Shape) > 0 {
		return Dense(t, dtype)
	}
	return reflect.NewAt(reflect.TypeOf(scalars[dtype]).Elem(), unsafe.Pointer(&t.Data[0])).Interface().(gorgonia.Value)
}
