package memory

import (
	"fmt"
	"math"
	"os"
	"sync"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

const canMap = true

// residentLimits are the limits on the pages that the process has touched. They are read once.
var residentLimits = sync.OnceValue(func() (all []limit) {
	if bytes, err := memlimit.FromCgroup(); err == nil && bytes < math.MaxInt { // it fails where there is no limit
		all = append(all, limit{name: "the process's cgroup", bytes: int(bytes)})
	}
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err == nil {
		all = append(all, limit{name: "the machine", bytes: int(info.Totalram+info.Totalswap) * int(info.Unit), physical: true})
	}
	return all
})

// limits lists the bounds on the process. It has allocated some bytes, and may not have touched them all yet.
func limits(allocated int) (all []limit) {
	var addresses, resident, files, code, libraries, data int // in pages; they stay 0 where there is no /proc
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &addresses, &resident, &files, &code, &libraries, &data)
	page := os.Getpagesize()

	for _, l := range residentLimits() {
		l.used = max(allocated, (resident-files)*page) // the second includes what native libraries hold
		all = append(all, l)
	}
	addRlimit := func(name string, resource, pages int) {
		var set unix.Rlimit
		if err := unix.Getrlimit(resource, &set); err == nil && set.Cur < math.MaxInt {
			all = append(all, limit{name: name, bytes: int(set.Cur), used: max(allocated, pages*page), addresses: true})
		}
	}
	addRlimit("ulimit -v", unix.RLIMIT_AS, addresses)
	addRlimit("ulimit -d", unix.RLIMIT_DATA, data)
	return all
}

func mapPages(bytes int) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("%w: the system refuses %s: %w", ErrExhausted, size(bytes), err)
	}
	return data, nil
}

// unmapPages can fail only for memory that mapPages did not return.
func unmapPages(data []byte) { _ = unix.Munmap(data) }

// adviseHugePages is only a hint, so a kernel that refuses it costs speed alone. The kernel takes advice on whole pages.
func adviseHugePages(block []byte) {
	page := os.Getpagesize()
	block = block[min(int(-uintptr(unsafe.Pointer(unsafe.SliceData(block)))%uintptr(page)), len(block)):]
	_ = unix.Madvise(block[:len(block)/page*page], unix.MADV_HUGEPAGE)
}
