package dist

import (
	"context"
	"fmt"
	"slices"

	"github.com/eddy/eddy/dist/internal/mpi"
	"github.com/eddy/eddy/ir"
)

// Broadcast overwrites data, which has one length on all ranks, with rank 0's.
func (w *World) Broadcast(data []byte) error {
	return w.together(fmt.Sprint("broadcast ", len(data)), func() error { return w.mpi.Broadcast(data) })
}

// Sum replaces each value by its sum over the ranks, with the same bits on all.
func (w *World) Sum(values []float64) error {
	return w.together(fmt.Sprint("sum ", len(values)), func() error {
		return w.mpi.Sum(ir.Reinterpret[byte](values), nil, mpi.Double)
	})
}

// together makes a collective call once every rank has come to the same one.
func (w *World) together(what string, call func() error) error {
	if w.mpi == nil {
		return nil
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.meet(context.Background(), what) == nil {
		w.broken = call()
	}
	return w.broken
}

// meet waits for all ranks. If they have come for different calls, as when one has failed, MPI
// itself would hang. Instead this call and all later ones return an error, on every rank.
func (w *World) meet(ctx context.Context, what string) error {
	if w.broken != nil {
		return w.broken
	}
	var purposes []uint64
	purposes, w.broken = w.mpi.Gather(ctx, w.mpi.World(), digest(what))
	if other := slices.IndexFunc(purposes, func(p uint64) bool { return p != digest(what) }); other >= 0 {
		w.broken = fmt.Errorf("rank %d has stopped, or is running another job, or has taken another branch of the graph", other)
	}
	return w.broken
}
