package simd

import (
	"runtime"
	"testing"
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
	b.ReportMetric(float64(runtime.GOMAXPROCS(0)), "cores")
}
