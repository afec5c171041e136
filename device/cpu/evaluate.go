package cpu

import (
	"errors"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

var idleStreams = sync.Pool{New: func() any { return new(stream) }}

// Evaluate runs one primitive at once, and returns a new tensor.
func Evaluate(p ir.Primitive, result ir.Type, operands ...ir.Tensor) (ir.Tensor, error) {
	data, err := memory.Alloc(result.Bytes())
	if err != nil {
		return ir.Tensor{}, err
	}
	t := ir.Tensor{Type: result, Data: data}
	return t, EvaluateInto(t, p, operands...)
}

// EvaluateInto is [Evaluate] into a given tensor, which may be an operand of an element-wise primitive.
func EvaluateInto(result ir.Tensor, p ir.Primitive, operands ...ir.Tensor) error {
	operands, isZeros := ir.WithoutEmpty(p, result.Type, operands, func(t ir.Tensor) ir.Type { return t.Type })
	if isZeros {
		clear(result.Data)
		return nil
	}
	types, buffers := make([]ir.Type, len(operands)), make([]device.Buffer, len(operands))
	for i, t := range operands {
		types[i], buffers[i] = t.Type, device.HostBuffer(t.Data)
	}
	k, err := Device{}.Compile(device.Request{Primitive: p, Operands: types, Result: result.Type})
	if err != nil {
		return err
	}
	s := idleStreams.Get().(device.Stream)
	defer idleStreams.Put(s)
	return errors.Join(s.Launch(k, device.Call{Results: []device.Buffer{device.HostBuffer(result.Data)}, Operands: buffers}), s.Wait())
}
