//go:build !linux

package memory

func capacity() int { return 1 << 40 }

func adviseHugePages([]byte) {}
func adviseUnused([]byte)    {}
