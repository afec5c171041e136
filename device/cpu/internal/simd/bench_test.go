package simd

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

// BenchmarkPeak multiplies blocks that stay in each core's first cache: the machine's peak, on all cores.
func BenchmarkPeak(b *testing.B) {
	const m, n, k = 24, 64, 64
	b.RunParallel(func(pb *testing.PB) {
		x, y, z := Rows(make([]float32, m*k), k), Rows(make([]float32, k*n), n), Rows(make([]float32, m*n), n)
		for pb.Next() {
			for range 100 {
				Gemm(z, x, y, m, n, k, true, nil)
			}
		}
	})
	b.ReportMetric(100*2*m*n*k*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// BenchmarkPeakBandwidth copies blocks that no cache holds, and counts the bytes read and those written.
func BenchmarkPeakBandwidth(b *testing.B) {
	const n = 16 << 20
	b.SetBytes(2 * 4 * n)
	b.RunParallel(func(pb *testing.PB) {
		block, err := memory.Alloc(2 * 4 * n)
		assert.NoError(b, err)
		both := ir.Reinterpret[float32](block)
		for clear(both); pb.Next(); {
			Copy(Rows(both[:n], n), Rows(both[n:], n), 1, n)
		}
	})
}
