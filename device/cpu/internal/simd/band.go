package simd

import "github.com/eddy/eddy/ir"

// Band is the elements (i, j) of a Size × Size matrix that have i from First up to End, and j within Reach of i.
// It is covered by blocks of [GemmRows] rows, which reach [Skew] elements past it on either side.
type Band struct{ Size, First, End, Reach int }

// Skew is how much further a block's last row reaches than its first.
const Skew = GemmRows - 1

// block gives the rows of the block that starts at row i, and its columns.
func (b Band) block(i int) (rows, lo, cols int) {
	rows, lo = min(GemmRows, b.End-i), max(i-b.Reach, 0)
	return rows, lo, min(i+rows+b.Reach, b.Size) - lo
}

// FillBand sets the band of c to that of a (Size × k) times b. Each block's rows
// run on to a whole number of vectors, so c and b need [Lanes] more columns.
func FillBand[T Float](band Band, c, a, b Matrix[T], k int, next []T) {
	fast, n := assembly[T](), band.Size+Lanes[T]()
	p := product{fast, c.pointer(band.Size, n), a.pointer(band.Size, k), b.pointer(k, n), 4 * c.Row, 4 * a.Row, 4 * a.Col, 4 * b.Row}
	for i, ahead := band.First, band.shares(ir.Reinterpret[float32](next)); i < band.End; i += GemmRows {
		if rows, lo, cols := band.block(i); fast != nil {
			p.block(i, lo, 0, rows, Padded[T](cols), k, false, ahead.take())
		} else {
			gemmPortable(c.At(i, lo), a.At(i, 0), b.At(0, lo), rows, Padded[T](cols), k, false)
		}
	}
}

// AddBandTimes adds the band of a, times b (Size × n), to c. Beside the band, a must be zero.
func AddBandTimes[T Float](band Band, c, a, b Matrix[T], n int, next []T) {
	fast := assembly[T]()
	p := product{fast, c.pointer(band.Size, n), a.pointer(band.Size, band.Size), b.pointer(band.Size, n), 4 * c.Row, 4 * a.Row, 4 * a.Col, 4 * b.Row}
	for i, ahead := band.First, band.shares(ir.Reinterpret[float32](next)); i < band.End; i += GemmRows {
		if rows, lo, cols := band.block(i); fast != nil {
			p.block(i, 0, lo, rows, n, cols, true, ahead.take())
		} else {
			gemmPortable(c.At(i, 0), a.At(i, lo), b.At(lo, 0), rows, n, cols, true)
		}
	}
}

// prefetchShares deals what is to be prefetched out to the blocks of a band.
type prefetchShares struct {
	left []float32
	size int
}

func (b Band) shares(next []float32) prefetchShares {
	return prefetchShares{next, len(next) / ((b.End-b.First)/GemmRows + 1)}
}

func (s *prefetchShares) take() (share []float32) {
	share, s.left = s.left[:s.size], s.left[s.size:]
	return share
}
