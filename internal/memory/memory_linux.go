package memory

import (
	"math"
	"sync"

	"golang.org/x/sys/unix"
)

var capacity = sync.OnceValue(func() int {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return math.MaxInt
	}
	return int(info.Totalram+info.Totalswap) * int(info.Unit)
})

// adviseHugePages is only a hint: a kernel that refuses it costs speed alone.
func adviseHugePages(block []byte) { _ = unix.Madvise(block, unix.MADV_HUGEPAGE) }
