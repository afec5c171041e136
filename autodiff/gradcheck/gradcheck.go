// Package gradcheck compares gradients with central differences, in float64 whatever the graph's type.
//
// It checks each node alone, at the values that reach it, so that a failure names
// the node that is wrong; and then the graph as a whole. A kink, such as a ReLU at 0
// or a tie in a max pool, is recognised from the function's values, and reported
// instead of failed. The graph that is checked is left as it was.
package gradcheck

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
)

// Options says what to check. The zero value checks first-order gradients with
// respect to every floating-point input and parameter.
type Options struct {
	Wrt       []*graph.Node // inputs and parameters
	Feed      exec.Feed     // an input that is neither fed nor bound gets seeded noise
	Order     int           // 1 or 2
	Device    string        // the default is each node's own
	Seed      uint64
	Tolerance float64 // relative; the default is 1e-6
}

// Report is what a check found.
type Report struct {
	Nodes        int  // checked one by one
	FullJacobian bool // the whole graph was small enough to check every entry, not random directions
	Failures     []Failure
	Kinks        []Kink
}

// Failure is a gradient that disagrees with the differences.
type Failure struct {
	Node              *graph.Node // whose gradient is wrong
	Order             int
	Input             int   // which of its arguments; -1 if each node is right alone and only the whole is wrong
	Index             []int // within that input
	Analytic, Numeric float64
	what              string
}

func (f Failure) String() string {
	return fmt.Sprintf("wrong gradient of order %d: %s, index %v: analytic %.9g, numeric %.9g", f.Order, f.what, f.Index, f.Analytic, f.Numeric)
}

// Kink is a place where a node has no derivative. Those of its outputs were left out of the comparison.
type Kink struct {
	Node    *graph.Node
	Input   int
	Index   []int // of the first such output
	Outputs int   // how many there are
	what    string
}

func (k Kink) String() string {
	return fmt.Sprintf("kink, not a fault: %s has no derivative for %d outputs, the first at %v", k.what, k.Outputs, k.Index)
}

// Err lists the failures, and is nil if there are none.
func (r *Report) Err() error {
	if len(r.Failures) == 0 {
		return nil
	}
	lines := make([]string, len(r.Failures))
	for i, f := range r.Failures {
		lines[i] = f.String()
	}
	return errors.New(strings.Join(lines, "\n"))
}

// TB is the part of testing.TB that [Test] needs.
type TB interface {
	Helper()
	Log(args ...any)
	Error(args ...any)
}

// Test is [Check] as one line of a test: it fails t for each wrong gradient, and logs each kink.
func Test(t TB, output *graph.Node, o Options) {
	t.Helper()
	report, err := Check(output, o)
	if err != nil {
		t.Error(err)
		return
	}
	for _, kink := range report.Kinks {
		t.Log(kink)
	}
	for _, failure := range report.Failures {
		t.Error(failure)
	}
}

// Check checks the gradients of a node of any shape. Its error says that the check could not be made.
func Check(output *graph.Node, o Options) (*Report, error) {
	o.Order, o.Tolerance = cmp.Or(o.Order, 1), cmp.Or(o.Tolerance, 1e-6)
	if valid := o.Order >= 1 && o.Order <= 2 && o.Tolerance > 0; !valid {
		return nil, fmt.Errorf("gradcheck: Order must be 1 or 2 and Tolerance positive, but they are %d and %v", o.Order, o.Tolerance)
	}
	c := &checker{Options: o, random: rand.New(rand.NewPCG(o.Seed, 0)), report: new(Report), checked: map[*graph.Expr]bool{}}
	if err := c.run(output); err != nil {
		return nil, fmt.Errorf("gradcheck: %w", err)
	}
	return c.report, nil
}
