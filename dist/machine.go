package dist

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/eddy/eddy/device"
)

// shareMachine divides the cores between the ranks that the launcher has left to share them, unless GOMAXPROCS is set.
func (w *World) shareMachine() error {
	local, err := w.mpi.Neighbours()
	if err == nil {
		w.localRank, _, err = w.mpi.Place(local)
	}
	if err != nil {
		return err
	}
	mine := digest(allowedCores())
	all, err := w.mpi.Gather(context.Background(), local, mine)
	sharers := len(slices.DeleteFunc(all, func(cores uint64) bool { return cores != mine }))
	if err == nil && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0)/sharers, 1))
	}
	return err
}

// Device turns "cuda" into this rank's own GPU, such as "cuda:3", and leaves other names as they are.
// The ranks on a machine take its GPUs in turn.
func (w *World) Device(name string) string {
	if name != "cuda" || w.size == 1 {
		return name
	}
	gpus := slices.DeleteFunc(device.Survey(), func(f device.Finding) bool { return f.Err != nil || !strings.HasPrefix(f.Name, "cuda:") })
	if len(gpus) == 0 {
		return name
	}
	return gpus[w.localRank%len(gpus)].Name
}
