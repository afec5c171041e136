package memory

import (
	"math"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var capacity = sync.OnceValue(func() int {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return math.MaxInt
	}
	return int(info.Totalram+info.Totalswap) * int(info.Unit)
})

// pages is the whole pages of a block, which are all that the kernel takes advice on.
func pages(block []byte) []byte {
	size := uintptr(os.Getpagesize())
	block = block[min(int(-uintptr(unsafe.Pointer(unsafe.SliceData(block)))%size), len(block)):]
	return block[:len(block)/int(size)*int(size)]
}

// Both are only hints: a kernel that refuses them costs speed or memory alone.

func adviseHugePages(block []byte) { _ = unix.Madvise(pages(block), unix.MADV_HUGEPAGE) }
func adviseUnused(block []byte)    { _ = unix.Madvise(pages(block), unix.MADV_DONTNEED) }
