package mpi

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/eddy/eddy/internal/dl"
)

// Library is a loaded MPI. One goroutine calls it at a time.
type Library struct {
	Path      string
	IsOpenMPI bool

	call     functions
	handles  handles
	enums    enums
	maxCount int // the most elements in one call, whose count has 32 bits
}

// Load opens the first of some libraries that loads, and finds out which ABI it has.
func Load(paths ...string) (*Library, error) {
	loaded, err := dl.Open(paths...)
	if err != nil {
		return nil, err
	}
	l := &Library{Path: loaded.Path, maxCount: 1 << 27}
	if err := loaded.Bind(&l.call); err != nil {
		return nil, err
	}
	var major, minor int32
	var standard standardFunctions
	if loaded.Bind(&standard) == nil {
		standard.ABIVersion(&major, &minor)
	}
	switch {
	case major == abiVersion:
		l.handles = standardHandles
		l.enums = standardEnums
	case loaded.Bind(&l.handles) == nil:
		l.enums = openMPIEnums
	default:
		return nil, fmt.Errorf("%s has neither version %d of the standard ABI nor Open MPI's", l.Path, abiVersion)
	}
	var length int32
	version := make([]byte, maxVersionString)
	l.call.Version(&version[0], &length)
	l.IsOpenMPI = l.enums == openMPIEnums || bytes.HasPrefix(version, []byte("Open MPI")) // From version 6 on it has both ABIs.
	return l, nil
}

// Start joins the launcher's job. The thread that calls it must also end the process.
func (l *Library) Start() error {
	var threads int32
	if code := l.call.Init(0, 0, l.enums.threadSerialized, &threads); code != 0 {
		return fmt.Errorf("%s could not start: error %d", l.Path, code)
	}
	if threads < l.enums.threadSerialized {
		return fmt.Errorf("%s cannot be called from several threads in turn", l.Path)
	}
	return l.check(l.call.SetErrhandler(l.World(), l.handles.ErrorsReturn))
}

// World is all the ranks of the job.
func (l *Library) World() Comm { return Comm(l.handles.World) }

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
	err = l.check(l.call.SplitType(l.World(), l.enums.commTypeShared, 0, l.handles.InfoNull, &local))
	return local, err
}

// Broadcast overwrites data with rank 0's.
func (l *Library) Broadcast(data []byte) error {
	for piece := range slices.Chunk(data, l.maxCount) {
		if err := l.check(l.call.Broadcast(unsafe.Pointer(&piece[0]), int32(len(piece)), l.handles.Byte, 0, l.World())); err != nil {
			return err
		}
	}
	return nil
}

// Sum adds the elements in from over all ranks, and writes the sums into to. If from is nil, it sums those in to in place.
func (l *Library) Sum(to, from []byte, t Datatype) error {
	defer runtime.KeepAlive(from)
	size, element := int(t), l.handles.Float
	if t == Double {
		element = l.handles.Double
	}
	for start := 0; start < len(to); start += l.maxCount * size {
		source := uintptr(inPlace)
		if from != nil {
			source = uintptr(unsafe.Pointer(&from[start]))
		}
		count := min((len(to)-start)/size, l.maxCount)
		if err := l.check(l.call.AllReduce(source, unsafe.Pointer(&to[start]), int32(count), element, l.handles.Sum, l.World())); err != nil {
			return err
		}
	}
	return nil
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
	var request uintptr
	var done int32
	words := append(make([]uint64, size), word)
	pinned.Pin(&words[0])
	defer pinned.Unpin()
	err = l.check(l.call.StartGather(unsafe.Pointer(&words[size]), 8, l.handles.Byte, unsafe.Pointer(&words[0]), 8, l.handles.Byte, comm, &request))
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
	l.call.Abort(l.World(), 1)
	l.call.Exit(1)
}
