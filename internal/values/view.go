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
	case interface{ OnHost() (gorgonia.Value, error) }: // A device keeps this value.
		host, err := v.OnHost()
		if err != nil {
			return view{}, err
		}
		return viewOf(host)
	}
	return view{}, fmt.Errorf("a %T is not a dense tensor", v)
}

func viewOfDense(d *tensor.Dense, t ir.Type) (view, error) {
	strides := d.Strides()
	if len(strides) != len(t.Shape) { // a vector of any rank may carry one stride
		strides = slices.Repeat([]int{slices.Max(append([]int{1}, strides...))}, len(t.Shape))
	}
	last, dense := 0, 1
	inOrder := true
	for axis, n := range slices.Backward(t.Shape) {
		inOrder = inOrder && (n == 1 || strides[axis] == dense)
		last, dense = last+(n-1)*strides[axis], dense*n
	}
	switch {
	case d.IsMasked() || !d.IsNativelyAccessible():
		return view{}, errors.New("masked tensors, and those outside the host's memory, are not supported")
	case (last+1)*t.DType.Size() > len(d.Raw):
		return view{}, fmt.Errorf("a tensor of shape %v has only %d elements", t.Shape, len(d.Raw)/t.DType.Size())
	case inOrder:
		return view{Tensor: ir.Tensor{Type: t, Data: d.Raw[:t.Bytes()]}}, nil
	}
	return view{ir.Tensor{Type: t, Data: d.Raw}, strides}, nil
}

// each pairs the view's elements with those of a dense tensor.
func (v view) each(packed ir.Tensor, f func(own, packed []byte)) {
	size := v.DType.Size()
	for i := range v.Shape.Size() {
		at, rest := 0, i
		for axis, n := range slices.Backward(v.Shape) {
			at, rest = at+rest%n*v.strides[axis], rest/n
		}
		f(v.Data[at*size:][:size], packed.Data[i*size:][:size])
	}
}
