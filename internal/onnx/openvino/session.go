package openvino

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/eddy/eddy/ir"
)

// Session is a compiled model. Goroutines that run it take turns. The garbage collector frees it.
type Session struct {
	api     *api
	mutex   sync.Mutex
	request handle
}

// NewSession compiles an ONNX file whose shapes are fixed.
func (d *Device) NewSession(file []byte) (*Session, error) {
	a := d.api
	var model, compiled handle
	if err := a.check(a.ReadModel(d.core, file, len(file), 0, &model)); err != nil {
		return nil, err
	}
	defer a.FreeModel(model)
	if err := a.check(a.Compile(d.core, model, d.name, 0, &compiled)); err != nil {
		return nil, err
	}
	defer a.FreeCompiled(compiled) // The request holds a reference of its own.
	s := &Session{api: a}
	if err := a.check(a.CreateRequest(compiled, &s.request)); err != nil {
		return nil, err
	}
	runtime.AddCleanup(s, a.FreeRequest, s.request)
	return s, nil
}

// Run fills the outputs. It copies through the request's own tensors, which lie in memory that the device can reach.
func (s *Session) Run(inputs, outputs map[string]ir.Tensor) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, t := range inputs {
		memory, err := s.memory(name, len(t.Data))
		if err != nil {
			return err
		}
		copy(memory, t.Data)
	}
	if err := s.api.check(s.api.Infer(s.request)); err != nil {
		return err
	}
	for name, t := range outputs {
		memory, err := s.memory(name, len(t.Data))
		if err != nil {
			return err
		}
		copy(t.Data, memory)
	}
	return nil
}

// memory returns the request's memory for an input or an output, which must have that many bytes.
func (s *Session) memory(name string, want int) ([]byte, error) {
	a := s.api
	var tensor handle
	if err := a.check(a.GetTensor(s.request, name, &tensor)); err != nil {
		return nil, err
	}
	defer a.FreeTensor(tensor)
	var data *byte
	var size int
	if err := cmp.Or(a.check(a.TensorData(tensor, &data)), a.check(a.TensorSize(tensor, &size))); err != nil {
		return nil, err
	}
	if size != want {
		return nil, fmt.Errorf("OpenVINO has %d bytes for %s, not %d", size, name, want)
	}
	return unsafe.Slice(data, size), nil
}
