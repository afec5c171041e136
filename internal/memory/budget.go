package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

const (
	// checkInterval is how many bytes may be allocated between two readings of the limits, which take some microseconds.
	checkInterval = 1 << 20
	// maxMargin bounds the part of each limit that is left to the rest of the program: its stacks, its threads and its small objects.
	maxMargin = 256 << 20
	// mappedSlack is the least growth of the mapped blocks that starts a collection.
	mappedSlack = 256 << 20
)

// kind says where a block comes from.
type kind bool

const onHeap, offHeap kind = true, false

// limit is one bound on the process's memory, with what counts against it at present.
type limit struct {
	name        string // completes "under the 2 GiB limit of …"
	bytes, used int
	// addresses is true for a limit on address space. Go's heap never gives any back, but it uses its free parts again.
	addresses bool
	// physical is true for the machine's own memory, which nobody has set for this process.
	physical bool
}

// available is negative if the process has eaten into the margin.
func (l limit) available() int { return l.bytes - min(l.bytes/8, maxMargin) - l.used }

// budget admits allocations one at a time, so that two which fit only singly are not both made.
type budget struct {
	unchecked atomic.Int64 // bytes allocated since the limits were last read

	mutex       sync.Mutex
	pending     int   // bytes admitted, and not yet allocated
	mapped      int   // bytes of the blocks outside Go's heap
	mappedFloor int   // the least that mapped has been since it last started a collection
	largest     int   // the largest allocation on Go's heap so far
	softLimit   int64 // what the collector's memory limit was last set to, or 0
}

var process budget

// needsCheck lets small allocations pass until they add up to checkInterval.
func (b *budget) needsCheck(bytes int) bool {
	if bytes < checkInterval && b.unchecked.Add(int64(bytes)) < checkInterval {
		return false
	}
	b.unchecked.Store(0)
	return true
}

// reserve sets bytes aside, until allocated or cancel is called. Before it refuses, it collects
// garbage twice: the first collection only starts the cleanups of dead machines, which free their blocks.
func (b *budget) reserve(bytes int, where kind) error {
	for collections := 0; ; collections++ {
		exceeded, fits := b.tryReserve(bytes, where)
		if fits {
			return nil
		}
		if collections == 2 || bytes > exceeded.bytes {
			return fmt.Errorf("%w: %s are needed, and %s are free under the %s limit of %s",
				ErrExhausted, size(bytes), size(max(exceeded.available(), 0)), size(exceeded.bytes), exceeded.name)
		}
		debug.FreeOSMemory()
	}
}

func (b *budget) tryReserve(bytes int, where kind) (exceeded limit, fits bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	heap, all := b.measure()
	// The heap's free parts may be scattered, and Go dies if none is long enough and it cannot grow. So they count
	// only when there is twice the need, and a block of this length has been there before.
	reusable := where == onHeap && bytes <= max(b.largest, checkInterval) && heap.free-b.pending >= 2*bytes
	for _, l := range all {
		if bytes > l.available() && (!l.addresses || !reusable) {
			return l, false
		}
	}
	b.pending += bytes
	return limit{}, true
}

func (b *budget) available() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, all := b.measure()
	least := math.MaxInt
	for _, l := range all {
		least = min(least, l.available())
	}
	return least
}

func (b *budget) cancel(bytes int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.pending -= bytes
}

func (b *budget) allocated(bytes int, where kind) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.pending -= bytes
	if where == onHeap {
		b.largest = max(b.largest, bytes)
	} else {
		// The collector does not see mapped blocks, so those of machines that were dropped unclosed would pile up.
		if b.mapped > 2*b.mappedFloor+mappedSlack {
			b.mappedFloor = b.mapped
			go runtime.GC()
		}
		b.mapped += bytes
	}
	b.limitCollector()
}

func (b *budget) unmapped(bytes int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.mapped -= bytes
	b.mappedFloor = min(b.mappedFloor, b.mapped)
	b.limitCollector()
}

// limitCollector keeps garbage within the limits too. By default the heap grows to twice its live size, which
// would kill a process whose parameters fill half of its container. A memory limit that the program has set stays.
func (b *budget) limitCollector() {
	if current := debug.SetMemoryLimit(-1); current != math.MaxInt64 && current != b.softLimit {
		return
	}
	heap, all := b.measure()
	soft := math.MaxInt
	for _, l := range all {
		switch {
		case l.physical:
		case l.addresses:
			soft = min(soft, heap.resident+heap.released+l.available())
		default:
			soft = min(soft, heap.resident+l.available())
		}
	}
	if int64(soft) != b.softLimit {
		b.softLimit = int64(max(soft, 0))
		debug.SetMemoryLimit(b.softLimit)
	}
}

// heapUsage is the Go runtime's memory, in bytes.
type heapUsage struct {
	resident int // all that it holds, whether or not it has been touched yet
	released int // address space whose pages have gone back to the system
	free     int // what new objects can have without more address space, released or not
}

func (b *budget) measure() (heapUsage, []limit) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	total, released, free := int(samples[0].Value.Uint64()), int(samples[1].Value.Uint64()), int(samples[2].Value.Uint64())
	heap := heapUsage{resident: total - released, released: released, free: free + released}
	all := limits(heap.resident + b.mapped)
	for i := range all {
		all[i].used += b.pending
	}
	return heap, all
}

func size(bytes int) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}
