// Package devicetest holds a device to the contract of package device, and to the CPU's results.
//
// [Run] is the whole suite, for a plain device, a [device.Remote] one or a [device.Fuser].
// [Check] tries one request, for the shapes at which a device changes its method.
package devicetest

import (
	"cmp"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddy/eddy/device"
)

// Options tunes the suite. The zero value is the strictest.
type Options struct {
	Seed      uint64
	Requests  int              // of each kind of primitive; the default is 40
	Precision device.Precision // at which kernels are asked for
	Tolerance float64          // of float32 results, relative to their size; the default suits the precision
	Finite    bool             // leaves NaNs and infinities out of the operands
}

// Tally counts the requests of one kind that a device ran, and those that it declined.
type Tally struct{ Ran, Declined int }

// Run tests random requests for every primitive but ir.Host, and then the device's streams, and its
// copies, events and replay if it has them. A declined request is counted, and fails nothing.
func Run(t *testing.T, d device.Device, o Options) map[string]Tally {
	tallies := map[string]Tally{}
	_, fuses := d.(device.Fuser)
	all := maps.Clone(generators)
	if !fuses {
		maps.Copy(all, fusedGenerators)
	}
	if _, isExtended := d.(device.Extended); isExtended && !fuses {
		maps.Copy(all, extendedGenerators)
	}
	for i, kind := range slices.Sorted(maps.Keys(all)) {
		t.Run(kind, func(t *testing.T) {
			var tally Tally
			for n := range cmp.Or(o.Requests, 40) {
				g := generator{Rand: rand.New(rand.NewPCG(o.Seed, uint64(i<<32|n))), request: n, finite: o.Finite, unfused: fuses}
				switch err := Check(d, all[kind](&g), o); {
				case errors.Is(err, device.ErrDeclined):
					tally.Declined++
				case err != nil:
					t.Errorf("request %d: %v", n, err)
				default:
					tally.Ran++
				}
			}
			tallies[kind] = tally
			t.Logf("%d ran, %d declined", tally.Ran, tally.Declined)
		})
	}
	for _, test := range streamTests {
		t.Run(test.name, func(t *testing.T) {
			switch err := withBench(d, test.run); {
			case errors.Is(err, device.ErrDeclined):
				t.Log(err)
			case err != nil:
				t.Error(err)
			}
		})
	}
	return tallies
}
