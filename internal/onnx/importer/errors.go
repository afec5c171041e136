package importer

import (
	"fmt"
	"runtime"
	"strings"
)

// UnsupportedError lists what a valid model needs and eddy lacks.
type UnsupportedError struct {
	// Features holds operators by name, such as "NonZero", or with the part that is lacking, such as "Resize with mode area".
	Features []string
}

func (e *UnsupportedError) Error() string { return "not supported: " + strings.Join(e.Features, "; ") }

// failure carries an error from deep in a conversion up to [catch], so that conversions read as formulas.
type failure struct{ error }

// catch turns a failure into a returned error. It does the same for a malformed node that
// slips past its conversion's checks, which the fuzz test reports.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.error
	case runtime.Error:
		*err = fmt.Errorf("it is malformed: %w", r)
	default:
		panic(r)
	}
}

// try returns the failure of a function.
func try(f func()) (err error) {
	defer catch(&err)
	f()
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

// require fails unless a condition holds, which it does in every valid model.
func require(holds bool, format string, args ...any) {
	if !holds {
		check(fmt.Errorf(format, args...))
	}
}

func refuse(features ...string) { check(&UnsupportedError{features}) }
