package testkit

import "runtime/metrics"

// Allocated runs f, and returns about how many bytes the process allocated meanwhile. It counts every large block.
func Allocated(f func()) int {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	f()
	metrics.Read(sample)
	return int(sample[0].Value.Uint64() - before)
}
