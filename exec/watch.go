package exec

import (
	"errors"
	"slices"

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
	return func(seen plan.Observation) error {
		if m.profile != nil {
			m.profile.record(event{seen.Value, seen.Stream, seen.Start, seen.Duration})
		}
		if !m.checking {
			return nil
		}
		results, err := seen.Results()
		if err == nil && slices.ContainsFunc(results, func(t ir.Tensor) bool { return !t.IsFinite() }) {
			return ErrNotFinite
		}
		return err
	}
}

// checkFinite is [StopAtNaN] for an input.
func (m *Machine) checkFinite(in input) error {
	if !m.checking {
		return nil
	}
	value, err := in.read()
	if err == nil && !value.IsFinite() {
		return in.withName(ErrNotFinite)
	}
	return err
}

type faults uint8
