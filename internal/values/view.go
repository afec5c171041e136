package values

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/ir"
)

// view is a value's own memory. It has no strides if it is dense and in row order.
type view struct {
	ir.Tensor
	strides []int
}

func viewOf(v gorgonia.Value) (view, error) {
	if v == nil || reflect.ValueOf(v).Kind() == reflect.Pointer && reflect.ValueOf(v).IsNil() {
		return view{}, errors.New("there is no value")
	}
	t, err := TypeOf(v.Dtype(), v.Shape())
	if err != nil {
		return view{}, err
	}
	switch v := v.(type) {
	case gorgonia.Scalar:
		return view{Tensor: ir.Tensor{Type: t, Data: unsafe.Slice((*byte)(reflect.ValueOf(v).UnsafePointer()), t.Bytes())}}, nil
	case *tensor.Dense:
		return viewOfDense(v, t)
	case interface {
		OnHost() (gorgonia.Value, error)
	}: // A device keeps this value.
		host, err := v.OnHost()
		if err != nil {
			return view{}, err
		}
		return viewOf(host)
	}
	return view{}, fmt.Errorf("a %T is not a dense tensor", v)
}

func viewOfDense(d *tensor.Dense, t ir.Type) (view, error) {
	if t.Shape.IsEmpty() { // This comes first, because Gorgonia takes every empty tensor for a masked one.
		return view{Tensor: ir.NewTensor(t)}, nil
	}
	if d.IsMasked() || !d.IsNativelyAccessible() {
		return view{}, errors.New("masked tensors, and those outside the host's memory, are not supported")
	}
	strides := d.Strides()
	if len(strides) != len(t.Shape) { // Gorgonia may give a vector of any rank a single stride.
		strides = slices.Repeat([]int{slices.Max(append([]int{1}, strides...))}, len(t.Shape))
	}
	lastElement, denseStride, inRowOrder := 0, 1, true
	for axis, n := range slices.Backward(t.Shape) {
		inRowOrder = inRowOrder && (n == 1 || strides[axis] == denseStride)
		lastElement += (n - 1) * strides[axis]
		denseStride *= n
	}
	switch held := len(d.Raw) / t.DType.Size(); {
	case lastElement >= held:
		return view{}, fmt.Errorf("a tensor of shape %v has only %d elements", t.Shape, held)
	case inRowOrder:
		return view{Tensor: ir.Tensor{Type: t, Data: d.Raw[:t.Bytes()]}}, nil
	}
	return view{ir.Tensor{Type: t, Data: d.Raw}, strides}, nil
}

// each calls f with the bytes of each element of the view, and of the same element of a dense tensor.
func (v view) each(packed ir.Tensor, f func(own, packed []byte)) {
	size := v.DType.Size()
	for i := range v.Shape.Size() {
		offset, rest := 0, i
		for axis, n := range slices.Backward(v.Shape) {
			offset += rest % n * v.strides[axis]
			rest /= n
		}
		f(v.Data[offset*size:][:size], packed.Data[i*size:][:size])
	}
}
