package exec

import (
	"errors"
	"math"
	"slices"

	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/ir"
)

// ErrNotFinite is wrapped by the error of a run that [StopAtNaN] stopped.
var ErrNotFinite = errors.New("it holds a NaN or an infinity")

// faults is the set of things that stop a run.
type faults uint8

const (
	nanResult faults = 1 << iota
	infiniteResult
	nonFiniteInput
)

// watchFor adds to what stops a run.
func (m *Machine) watchFor(f faults) {
	m.checking = true
	m.watched |= f
}

// foundIn reports whether a kernel's result has one of the faults.
func (f faults) foundIn(t ir.Tensor) bool {
	return !t.IsFinite() && slices.ContainsFunc(t.Values(), func(v float64) bool {
		return f&nanResult != 0 && math.IsNaN(v) || f&infiniteResult != 0 && math.IsInf(v, 0)
	})
}

// watcher returns what a plan calls after each step, or nil if no option needs to see the steps.
func (m *Machine) watcher() plan.Watcher {
	if !m.checking && m.profile == nil {
		return nil
	}
	return func(seen plan.Observation) error {
		if m.profile != nil {
			m.profile.record(event{seen.Value, seen.Stream, seen.Start, seen.Duration})
		}
		// A copy makes no new number, so any fault in it is that of an input or of an earlier step.
		if _, isCopy := seen.Value.Primitive.(ir.Copy); isCopy || !m.checking {
			return nil
		}
		results, err := seen.Results()
		if err == nil && slices.ContainsFunc(results, m.watched.foundIn) {
			return ErrNotFinite
		}
		return err
	}
}

// checkFinite is [StopAtNaN] for an input.
func (m *Machine) checkFinite(in input) error {
	if m.watched&nonFiniteInput == 0 {
		return nil
	}
	value, err := in.read()
	if err == nil && !value.IsFinite() {
		return in.withName(ErrNotFinite)
	}
	return err
}
