package memory

import (
	"strings"
	"unsafe"
)

// AllocUncleared is [Alloc] for a caller that will write every byte. It saves the pass that zeroes a large block.
func AllocUncleared(bytes int) ([]byte, error) {
	const worthwhile = 64 << 10
	if bytes < worthwhile {
		return Alloc(bytes)
	}
	if err := Check(bytes); err != nil {
		return nil, err
	}
	// A strings.Builder is the standard library's only way to heap memory that has not been zeroed.
	// It needs one byte of text before its string has an address.
	var builder strings.Builder
	builder.Grow(bytes + cacheLine)
	builder.WriteByte(0)
	block := unsafe.Slice(unsafe.StringData(builder.String()), bytes+cacheLine)
	if bytes >= hugePage {
		adviseHugePages(block)
	}
	skip := int(-uintptr(unsafe.Pointer(&block[0])) % cacheLine)
	return block[skip : skip+bytes : skip+bytes], nil
}
