package cpu

import (
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

var idleStreams = sync.Pool{New: func() any { return Device{}.NewStream() }}

// Evaluate runs one primitive at once, and returns a new tensor.
func Evaluate(p ir.Primitive, result ir.Type, operands ...ir.Tensor) (ir.Tensor, error) {
	types, buffers := make([]ir.Type, len(operands)), make([]device.Buffer, len(operands))
	for i, t := range operands {
		types[i], buffers[i] = t.Type, device.HostBuffer(t.Data)
	}
	k, err := Device{}.Compile(p, types, result)
	if err != nil {
		return ir.Tensor{}, err
	}
	data, err := memory.Alloc(result.Bytes())
	if err != nil {
		return ir.Tensor{}, err
	}
	s := idleStreams.Get().(device.Stream)
	if err := s.Launch(k, device.HostBuffer(data), buffers); err != nil {
		return ir.Tensor{}, err
	}
	defer idleStreams.Put(s)
	return ir.Tensor{Type: result, Data: data}, s.Wait()
}
