package simd

import (
	"unsafe"

	"github.com/eddy/eddy/ir"
)

// The register blocks of the assembly and of the portable kernel.
const (
	GemmRows      = 6
	portableLanes = 4
)

// Gemm sets c (m × n) to a (m × k) times b (k × n), or with accumulate adds that
// to it. The rows of b and c are contiguous, and n is a multiple of [Lanes].
// Meanwhile it prefetches next, which may be empty.
//
// Each element is summed in the order of k, so its bits do not depend on how a
// product is cut into calls.
func Gemm[T Float](c, a, b Matrix[T], m, n, k int, accumulate bool, next []T) {
	if fast := assembly[T](); fast != nil && k > 0 {
		p := newProduct(fast, c, a, b, m, n, k)
		p.block(0, 0, 0, m, n, k, accumulate, ir.Reinterpret[float32](next))
		return
	}
	gemmPortable(c, a, b, m, n, k, accumulate)
}

// product is three matrices whose extents have been checked, with their strides in bytes.
type product struct {
	fast                    *kernels
	c, a, b                 *float32
	cRow, aRow, aCol, bRow  int
	batches, aBatch, bBatch int // the product is the sum of this many, whose a and b lie that far apart
}

func newProduct[T Float](fast *kernels, c, a, b Matrix[T], m, n, k int) product {
	return product{
		fast: fast, c: c.pointer(m, n), a: a.pointer(m, k), b: b.pointer(k, n),
		cRow: 4 * c.Row, aRow: 4 * a.Row, aCol: 4 * a.Col, bRow: 4 * b.Row, batches: 1,
	}
}

// block computes m × n elements of c from (i, j) on, as sums of the k terms from l on.
func (p *product) block(i, j, l, m, n, k int, accumulate bool, next []float32) {
	at := func(start *float32, bytes int) *float32 { return (*float32)(unsafe.Add(unsafe.Pointer(start), bytes)) }
	panel, a := len(p.fast.gemm)*p.fast.lanes, at(p.a, i*p.aRow+l*p.aCol)
	// Each panel prefetches its share of next, in steps of that many bytes. With nothing to prefetch, it touches a again.
	ahead := a
	share, step := 0, 0
	if len(next) > 0 { // A panel's kernel prefetches once in every 4 steps of k, or twice if it is 64 wide.
		prefetches := max((m+GemmRows-1)/GemmRows*(k/4)*p.batches*max(panel/32, 1), 1)
		share = 4 * (len(next) / ((n + panel - 1) / panel))
		ahead = first(next)
		step = min(share/prefetches+1, 64)
	}
	for done, fetched := 0, 0; done < n; done, fetched = done+panel, fetched+share {
		p.fast.gemm[p.fast.vectors(min(panel, n-done))-1](at(p.c, i*p.cRow+4*(j+done)), a, at(p.b, l*p.bRow+4*(j+done)), at(ahead, fetched),
			m, k, p.cRow, p.aRow, p.aCol, p.bRow, p.batches, p.aBatch-k*p.aCol, p.bBatch-k*p.bRow, step, accumulate)
	}
}

func gemmPortable[T Float](c, a, b Matrix[T], m, n, k int, accumulate bool) {
	for j := 0; j < n; j += portableLanes {
		for i := 0; i < m; i += 2 {
			below := min(i+1, m-1) // If m is odd, the last row is computed twice.
			upper, lower := (*[4]T)(c.Data[i*c.Row+j:]), (*[4]T)(c.Data[below*c.Row+j:])
			var u0, u1, u2, u3, l0, l1, l2, l3 T
			if accumulate {
				u0, u1, u2, u3, l0, l1, l2, l3 = upper[0], upper[1], upper[2], upper[3], lower[0], lower[1], lower[2], lower[3]
			}
			aAt, bAt, down := i*a.Row, j, (below-i)*a.Row
			for range k {
				x, y, row := a.Data[aAt], a.Data[aAt+down], b.Data[bAt:bAt+4:bAt+4]
				u0, l0 = u0+x*row[0], l0+y*row[0]
				u1, l1 = u1+x*row[1], l1+y*row[1]
				u2, l2 = u2+x*row[2], l2+y*row[2]
				u3, l3 = u3+x*row[3], l3+y*row[3]
				aAt, bAt = aAt+a.Col, bAt+b.Row
			}
			*upper, *lower = [4]T{u0, u1, u2, u3}, [4]T{l0, l1, l2, l3}
		}
	}
}
