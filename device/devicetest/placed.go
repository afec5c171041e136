package devicetest

import (
	"bytes"
	"errors"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// dirt fills the memory that a kernel must overwrite, or must leave alone. As a float, it is NaN.
const dirt = 0xff

// placed is a tensor that lies in a window on a device's buffer.
type placed struct {
	ir.Type
	window ir.Window
	buffer device.Buffer
}

func (b *bench) place(t ir.Tensor, window ir.Window) placed {
	p := placed{Type: t.Type, window: window}
	data := bytes.Repeat([]byte{dirt}, (window.Offset+window.Extent(t.Shape))*t.DType.Size())
	p.eachRun(func(dense, strided, size int) { copy(data[strided:][:size], t.Data[dense:]) })
	p.buffer = b.put(data)
	return p
}

// fromFirstElement is the buffer that a kernel is given.
func (p placed) fromFirstElement() device.Buffer {
	skipped := p.window.Offset * p.DType.Size()
	return p.buffer.Slice(skipped, p.buffer.Size-skipped)
}

// gather reads the tensor back, and checks that the gaps are untouched.
func (p placed) gather(s device.Stream) ir.Tensor {
	t, data := ir.NewTensor(p.Type), read(s, p.buffer)
	p.eachRun(func(dense, strided, size int) {
		copy(t.Data[dense:][:size], data[strided:])
		copy(data[strided:], bytes.Repeat([]byte{dirt}, size))
	})
	if slices.ContainsFunc(data, func(b byte) bool { return b != dirt }) {
		try(errors.New("it wrote into the gaps of a window"))
	}
	return t
}

// eachRun visits the tensor's contiguous stretches, with their offsets and their size in bytes.
func (p placed) eachRun(visit func(dense, strided, size int)) {
	run, size := p.window.Run(p.Shape), p.DType.Size()
	for first := 0; first < p.Shape.Size(); first += run {
		offset, rest := p.window.Offset, first
		for axis, n := range slices.Backward(p.Shape) {
			offset += rest % n * p.window.Strides[axis]
			rest /= n
		}
		visit(first*size, offset*size, run*size)
	}
}
