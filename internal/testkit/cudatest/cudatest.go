// Package cudatest lets tests use package cuda with no GPU. It builds an emulator, which stands in for NVIDIA's driver
// and for cuDNN, and runs the kernels' own source on the CPU. It is a test double, and says nothing about speed.
//
// "cuda:0" then has compute capability 9.0, and "cuda:1" has 8.6. Streams run only when something waits for them, fresh
// memory holds NaNs, and a warp runs as far ahead of the others as barriers let it, so missing synchronisation gives
// wrong results. A kernel that strays from its memory, or loads a vector that is not aligned, kills the process.
package cudatest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/eddy/eddy/internal/dl"
	"github.com/eddy/eddy/internal/testkit"
)

// Emulator is the loaded library.
type Emulator struct {
	Path    string
	control struct {
		Count func(*Counts) `c:"emulatorCount"`
		Plant func(*Faults) `c:"emulatorPlant"`
	}
}

// Held counts what has been taken from the driver and not given back, and the work that waits in streams.
type Held struct{ Allocations, Pinned, Streams, Events, Graphs, Queued int }

// Counts is what is held now, and what has been launched so far.
type Counts struct {
	Held
	Kernels, GraphLaunches, Convolutions int // the last by cuDNN
}

// Faults is what goes wrong. Counts are from the moment of planting, and start at 1.
type Faults struct {
	FailedAllocation int // finds no memory
	RefusedLaunch    int // fails at once
	CrashedLaunch    int // fails when it runs, and its stream drops what follows until that has been reported
	NoBarriers       bool
	NoEventWaits     bool
	WrongWarpgroups  bool // wgmma gives wrong sums
	TruncatedAddends bool // tensor cores cut each addend short, as real ones do, which is slow to emulate
}

var load = sync.OnceValues(func() (*Emulator, error) {
	path, err := Build()
	if err != nil {
		return nil, err
	}
	library, err := dl.Open(path)
	if err != nil {
		return nil, err
	}
	e := &Emulator{Path: path}
	return e, errors.Join(library.Bind(&e.control), os.Setenv("EDDY_CUDA_DRIVER", path), os.Setenv("EDDY_CUDA_PREFER", "own"))
})

// Enable has package cuda use the emulator, without cuDNN, in this process and its children. It skips the test if the emulator cannot be had.
func Enable(t testing.TB) *Emulator {
	t.Helper()
	e, err := load()
	need(t, err)
	return e
}

// Counts asks the emulator.
func (e *Emulator) Counts() (c Counts) {
	e.control.Count(&c)
	return c
}

// Plant replaces the faults, until the test ends.
func (e *Emulator) Plant(t testing.TB, f Faults) {
	e.control.Plant(&f)
	t.Cleanup(func() { e.control.Plant(&Faults{}) })
}

// need skips for what the machine lacks, and fails for anything else.
func need(t testing.TB, err error) {
	t.Helper()
	switch {
	case errors.Is(err, errors.ErrUnsupported): // which no installation would cure
		t.Skip(err)
	case errors.Is(err, errNotInstalled):
		testkit.Need(t, err)
	case err != nil:
		t.Fatal(err)
	}
}
