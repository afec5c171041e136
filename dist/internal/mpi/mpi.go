package mpi

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"github.com/eddy/eddy/internal/dl"
)

// Library is an MPI that has started. One goroutine calls it at a time.
type Library struct {
	Path string
	call functions
}

// Start loads the first of some libraries that opens, and joins the launcher's job. The thread that calls it must also end the process.
func Start(paths ...string) (*Library, error) {
	loaded, err := dl.Open(paths...)
	if err != nil {
		return nil, err
	}
	l := &Library{Path: loaded.Path}
	if err := loaded.Bind(&l.call); err != nil {
		return nil, err
	}
	var major, minor, threads int32
	l.call.ABIVersion(&major, &minor)
	if major != abiVersion {
		return nil, fmt.Errorf("%s has ABI version %d, not %d", l.Path, major, abiVersion)
	}
	if code := l.call.Init(0, 0, threadSerialized, &threads); code != 0 {
		return nil, fmt.Errorf("%s could not start: error %d", l.Path, code)
	}
	if threads < threadSerialized {
		return nil, fmt.Errorf("%s cannot be called from several threads in turn", l.Path)
	}
	return l, l.check(l.call.SetErrhandler(World, errorsReturn))
}

func (l *Library) check(code int32) error {
	if code == 0 {
		return nil
	}
	var length int32
	text := make([]byte, maxErrorString)
	l.call.ErrorString(code, &text[0], &length)
	return fmt.Errorf("MPI error %d: %s", code, text[:length])
}

// Place returns this process's rank, and the number of ranks.
func (l *Library) Place(comm Comm) (rank, size int, err error) {
	var r, s int32
	err = l.check(cmp.Or(l.call.Rank(comm, &r), l.call.Size(comm, &s)))
	return int(r), int(s), err
}

// Neighbours returns the ranks on this machine.
func (l *Library) Neighbours() (local Comm, err error) {
	err = l.check(l.call.SplitType(World, commTypeShared, 0, infoNull, &local))
	return local, err
}

// Broadcast overwrites data with rank 0's.
func (l *Library) Broadcast(data []byte) error {
	return l.check(l.call.Broadcast(unsafe.Pointer(unsafe.SliceData(data)), int64(len(data)), Byte, 0, World))
}

// Sum adds count elements at from over all ranks, and writes the sums at to. If from is nil, it sums those at to in place.
func (l *Library) Sum(to, from unsafe.Pointer, count int, t Datatype) error {
	defer runtime.KeepAlive(from)
	return l.check(l.call.AllReduce(cmp.Or(uintptr(from), inPlace), to, int64(count), t, sum, World))
}

// Gather returns the word that each rank gives. MPI's blocking call would spin until
// the last rank comes, so this polls instead, and sleeps in between to free the core.
func (l *Library) Gather(ctx context.Context, comm Comm, word uint64) ([]uint64, error) {
	const spinning, longestSleep = 50 * time.Microsecond, time.Millisecond
	_, size, err := l.Place(comm)
	if err != nil {
		return nil, err
	}
	var pinned runtime.Pinner
	var request Request
	var done int32
	words := append(make([]uint64, size), word)
	pinned.Pin(&words[0])
	defer pinned.Unpin()
	err = l.check(l.call.StartGather(unsafe.Pointer(&words[size]), 8, Byte, unsafe.Pointer(&words[0]), 8, Byte, comm, &request))
	for start := time.Now(); err == nil; {
		err = l.check(l.call.Test(&request, &done, 0))
		if done != 0 {
			return words[:size], err
		}
		if waited := time.Since(start); waited > spinning {
			time.Sleep(min(waited/16, longestSleep))
		}
		err = cmp.Or(err, ctx.Err())
	}
	return nil, err
}

// Exit leaves the job, and ends the process. It calls C's exit, because MPICH tells its launcher from
// an exit handler that it has finished. Without that, the launcher would kill the other ranks.
func (l *Library) Exit(status int) {
	if l.call.Finalize() != 0 {
		status = max(status, 1)
	}
	l.call.Exit(int32(status))
}

// Abort ends every rank.
func (l *Library) Abort() {
	l.call.Abort(World, 1)
	l.call.Exit(1)
}
