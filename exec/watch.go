package exec

import (
	"errors"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/ir"
)

// ErrNotFinite is wrapped by the error of a run that [StopAtNaN] stopped.
var ErrNotFinite = errors.New("it holds a NaN or an infinity")

// watcher is nil unless an option looks at each step.
func (m *Machine) watcher() plan.Watcher {
	if !m.checking && m.profile == nil {
		return nil
	}
	return func(v *ir.Value, result device.Buffer, launch func() error) error {
		start := time.Now()
		if err := launch(); err != nil {
			return err
		}
		if m.profile != nil {
			m.profile.record(v, start, time.Since(start))
		}
		if m.checking && !(ir.Tensor{Type: v.Type, Data: result.Bytes()}).IsFinite() {
			return ErrNotFinite
		}
		return nil
	}
}
