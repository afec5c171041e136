package ort

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// Session is a compiled model. Many goroutines may run it at once. The garbage collector frees it.
type Session struct {
	runtime *Runtime
	handle  handle
}

// NewSession compiles an ONNX file. It fails if a provider other than the CPU's leaves any node to the CPU.
func (r *Runtime) NewSession(file []byte, p Provider) (*Session, error) {
	a, s := &r.api, &Session{runtime: r}
	var options handle
	if err := a.check(a.CreateSessionOptions(&options)); err != nil {
		return nil, err
	}
	defer a.ReleaseSessionOptions(options)
	if err := cmp.Or(a.check(a.DisablePerSessionThreads(options)), r.attach(options, p)); err != nil {
		return nil, err
	}
	if err := a.check(a.CreateSessionFromArray(r.env, file, len(file), options, &s.handle)); err != nil {
		return nil, err
	}
	runtime.AddCleanup(s, a.ReleaseSession, s.handle)
	return s, nil
}

// Tensors gives a model's inputs or outputs by name.
type Tensors = map[string]ir.Tensor

// Run fills the outputs, which have the types that the model gives them and share no memory with the inputs.
func (s *Session) Run(inputs, outputs Tensors) error {
	a := &s.runtime.api
	var names []string
	var values []handle
	defer func() {
		for _, v := range values {
			a.ReleaseValue(v)
		}
		runtime.KeepAlive([]any{s, inputs, outputs})
	}()
	for _, tensors := range []Tensors{inputs, outputs} {
		for name, t := range tensors {
			shape := make([]int64, len(t.Shape))
			for axis, n := range t.Shape {
				shape[axis] = int64(n)
			}
			var v handle
			element := int32(model.ElementType(t.DType))
			if err := a.check(a.CreateTensorWithDataAsOrtValue(s.runtime.memory, t.Data, len(t.Data), shape, len(shape), element, &v)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			names = append(names, name)
			values = append(values, v)
		}
	}
	texts, split := cStrings(names), len(inputs)
	return a.check(a.Run(s.handle, 0, texts[:split], values[:split], split, texts[split:], len(outputs), values[split:]))
}
