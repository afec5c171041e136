package exec

import (
	"errors"
	"fmt"
	"reflect"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Resident is a tensor in a device's memory, which belongs to a [Stage]. It can be fed to any machine.
// Once the stage has used its memory again, using it is an error.
type Resident struct {
	*deviceTensor
	owner *Stage
}

var _ gorgonia.Value = (*Resident)(nil)

// Dense copies the tensor to the host.
func (r *Resident) Dense() (*tensor.Dense, error) {
	t, err := r.download()
	if err != nil {
		return nil, err
	}
	return values.Dense(t, r.Dtype()), nil
}

func (r *Resident) download() (t ir.Tensor, err error) {
	r.owner.mutex.Lock()
	defer r.owner.mutex.Unlock()
	if err = r.check(); err == nil {
		t, err = values.Alloc(r.t)
	}
	if err == nil && len(t.Data) > 0 {
		err = r.owner.links.Download(r.on, t.Data, r.buffer)
	}
	return t, err
}

func (r *Resident) check() error {
	if r.expired.Load() {
		return errors.New("the tensor's stage has been closed, or has put a later tensor in its place")
	}
	return nil
}

// Data is that of [Resident.Dense], or nil if that fails.
func (r *Resident) Data() any {
	dense, err := r.Dense()
	if err != nil {
		return nil
	}
	if r.Size() == 0 { // Gorgonia's Data panics on an empty tensor
		return reflect.MakeSlice(reflect.SliceOf(r.Dtype().Type), 0, 0).Interface()
	}
	return dense.Data()
}

func (r *Resident) Shape() tensor.Shape { return tensor.Shape(r.t.Shape).Clone() }
func (r *Resident) Size() int           { return r.t.Shape.Size() }
func (r *Resident) Dtype() tensor.Dtype { return values.Dtype(r.t.DType) }
func (r *Resident) Uintptr() uintptr    { return uintptr(r.buffer.Address) }
func (r *Resident) MemSize() uintptr    { return uintptr(r.buffer.Size) }

func (r *Resident) Format(s fmt.State, _ rune) { _, _ = fmt.Fprintf(s, "%v on %s", r.t, r.on.Name()) }
