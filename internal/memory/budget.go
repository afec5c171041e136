package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// Reading the limits takes some microseconds, so it is done only once the allocations add up to an
	// allowance. That is a share of the memory that was left at the last reading, between these bounds.
	minAllowance, maxAllowance = 1 << 20, 64 << 20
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
func (l limit) available() int {
	margin := l.bytes / 16
	if l.addresses { // Go takes those 64 MiB at a time
		margin = l.bytes / 8
	}
	return l.bytes - min(margin, maxMargin) - l.used
}

// budget admits allocations one at a time, so that two which fit only singly are not both made.
type budget struct {
	allowance atomic.Int64 // bytes that may still be allocated before the limits are read again

	mutex       sync.Mutex
	pending     int   // bytes admitted, and not yet allocated
	mapped      int   // bytes of the blocks outside Go's heap
	mappedFloor int   // the least that mapped has been since it last started a collection
	largest     int   // the largest allocation on Go's heap that was checked
	softLimit   int64 // what the collector's memory limit was last set to, or 0
}

var process budget

// needsCheck takes bytes from the allowance, and reports whether that is used up.
func (b *budget) needsCheck(bytes int) bool {
	return bytes > maxAllowance || b.allowance.Add(-int64(bytes)) < 0
}

// reserve sets bytes aside, until allocated or cancel is called. Before it refuses, it collects
// garbage twice, since the cleanups of the first collection make more.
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
		awaitCleanups()
	}
}

// awaitCleanups gives the cleanups of dead machines a short while to free their blocks.
func awaitCleanups() {
	const patience = 100 * time.Millisecond
	samples := []metrics.Sample{{Name: "/gc/cleanups/queued:cleanups"}, {Name: "/gc/cleanups/executed:cleanups"}}
	for start := time.Now(); time.Since(start) < patience; time.Sleep(time.Millisecond) {
		metrics.Read(samples)
		if samples[1].Value.Uint64() >= samples[0].Value.Uint64() {
			return
		}
	}
}

func (b *budget) tryReserve(bytes int, where kind) (exceeded limit, fits bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	heap, all := b.measure()
	b.limitCollector(heap, all)
	// The heap's free parts may be scattered, and Go dies if none is long enough and it cannot grow. So they count
	// only when there is twice the need, and a block of this length has been there before.
	reusable := where == onHeap && bytes <= max(b.largest, minAllowance) && heap.free-b.pending >= 2*bytes
	for _, l := range all {
		l.used += b.pending
		if bytes > l.available() && (!l.addresses || !reusable) {
			return l, false
		}
	}
	b.pending += bytes
	b.allowance.Store(int64(min(max((leastAvailable(all)-b.pending)/16, minAllowance), maxAllowance)))
	return limit{}, true
}

func (b *budget) available() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, all := b.measure()
	return leastAvailable(all) - b.pending
}

func leastAvailable(all []limit) int {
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
		return
	}
	// The collector does not see mapped blocks, so those of machines that were dropped unclosed would pile up.
	if b.mapped > 2*b.mappedFloor+mappedSlack {
		b.mappedFloor = b.mapped
		go runtime.GC()
	}
	b.mapped += bytes
	b.limitCollector(b.measure())
}

func (b *budget) unmapped(bytes int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.mapped -= bytes
	b.mappedFloor = min(b.mappedFloor, b.mapped)
	b.limitCollector(b.measure())
}

// limitCollector keeps garbage within the limits too. By default the heap grows to twice its live size, which
// would kill a process whose parameters fill half of its container. A memory limit that the program has set stays.
func (b *budget) limitCollector(heap heapUsage, all []limit) {
	if current := debug.SetMemoryLimit(-1); current != math.MaxInt64 && current != b.softLimit {
		return
	}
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
	return heap, limits(heap.resident + b.mapped)
}

func size(bytes int) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}
