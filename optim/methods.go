package optim

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/ir"
)

// Method is a rule that turns gradients into updates. Each follows PyTorch's.
type Method interface {
	check() error
	// update returns the primitive, and the names of the state that it keeps for each parameter.
	update(decay float64) (ir.Update, []string)
}

// SGD is stochastic gradient descent. Decay is added to the gradient.
type SGD struct {
	Momentum float64
	Nesterov bool
}

// Adam has the defaults 0.9, 0.999 and 1e-8. Decay is added to the gradient. For a Beta1 of 0, give [NoMomentum].
type Adam struct{ Beta1, Beta2, Epsilon float64 }

// NoMomentum is a Beta1 so small that it acts as 0. A Beta1 of exactly 0 selects the default.
const NoMomentum = 1e-300

// AdamW is [Adam], but decay shrinks the parameter directly, by rate × decay in each step.
type AdamW Adam

func (s SGD) check() error {
	if !nonNegative(s.Momentum) || s.Nesterov && s.Momentum == 0 {
		return fmt.Errorf("SGD's momentum cannot be %v", s.Momentum)
	}
	return nil
}

func (s SGD) update(decay float64) (ir.Update, []string) {
	update := ir.SGD{Momentum: s.Momentum, Decay: decay, Nesterov: s.Nesterov}
	if s.Momentum == 0 {
		return update, nil
	}
	return update, []string{"velocity"}
}

func (a Adam) check() error {
	if !nonNegative(a.Beta1, a.Beta2, a.Epsilon) || max(a.Beta1, a.Beta2) >= 1 {
		return fmt.Errorf("Adam's betas must be from 0 up to 1, and its epsilon not negative, but they are %+v", a)
	}
	return nil
}

func (a Adam) update(decay float64) (ir.Update, []string) { return a.primitive(decay, false) }

func (a Adam) primitive(decay float64, decoupled bool) (ir.Update, []string) {
	return ir.Adam{
		Beta1: cmp.Or(a.Beta1, 0.9), Beta2: cmp.Or(a.Beta2, 0.999), Epsilon: cmp.Or(a.Epsilon, 1e-8), Decay: decay, Decoupled: decoupled,
	}, []string{"mean", "variance"}
}

func (a AdamW) check() error                               { return Adam(a).check() }
func (a AdamW) update(decay float64) (ir.Update, []string) { return Adam(a).primitive(decay, true) }
