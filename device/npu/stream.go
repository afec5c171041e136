package npu

import (
	"errors"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// kernel is a compiled partition.
type kernel struct {
	session         session
	inputs, outputs []port
}

// port ties a tensor of the model to a buffer of a call.
type port struct {
	name string
	ir.Type
	slot int
}

func tensors(ports []port, buffers []device.Buffer) map[string]ir.Tensor {
	bound := make(map[string]ir.Tensor, len(ports))
	for _, p := range ports {
		bound[p.name] = ir.Tensor{Type: p.Type, Data: buffers[p.slot].Bytes()}
	}
	return bound
}

// stream runs each kernel on a goroutine that waits for the one before, so the caller is free meanwhile.
type stream struct {
	last chan error // gives the first failure once all that was launched has finished; nil when idle
}

func (s *stream) Launch(k device.Kernel, c device.Call) error {
	fused, ok := k.(*kernel)
	if !ok {
		return errors.New("an NPU runs only kernels from Fuse")
	}
	inputs, outputs := tensors(fused.inputs, c.Operands), tensors(fused.outputs, c.Results)
	earlier, done := *s, make(chan error, 1)
	s.last = done
	go func() {
		err := earlier.Wait()
		if err == nil {
			err = fused.session.Run(inputs, outputs)
		}
		done <- err
	}()
	return nil
}

func (s *stream) Wait() error {
	last := s.last
	s.last = nil
	if last == nil {
		return nil
	}
	return <-last
}

func (*stream) Close() error { return nil }
