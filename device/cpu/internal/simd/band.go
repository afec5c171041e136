package simd

import "github.com/eddy/eddy/ir"

// Band is the elements (i, j) of a Size × Size matrix that have i among Rows, j among Cols, and j within Reach of i.
// The kernels cover it with blocks of [GemmRows] rows, which reach [Skew] elements past it on either side.
type Band struct {
	Size, Reach int
	Rows, Cols  Interval
}

// Interval is the indices from Lo up to, and without, Hi.
type Interval struct{ Lo, Hi int }

// Skew is how much further a block's last row reaches than its first.
const Skew = GemmRows - 1

// Transposed swaps rows and columns.
func (b Band) Transposed() Band {
	b.Rows, b.Cols = b.Cols, b.Rows
	return b
}

// block gives the number of rows in the block of at most that height that starts at row i, its first column, and its number of columns.
func (b Band) block(i, height int) (rows, lo, cols int) {
	rows, lo = min(height, b.Rows.Hi-i), max(i-b.Reach, b.Cols.Lo)
	return rows, lo, min(i+rows+b.Reach, b.Cols.Hi) - lo
}

// FillBand sets the band of c to that of a (Size × k) times b. Each block's rows
// run on to a whole number of vectors, so c and b need [Lanes] more columns. Meanwhile it prefetches next.
func FillBand[T Float](band Band, c, a, b Matrix[T], k int, next []T) {
	fast, n := assembly[T](), band.Size+Lanes[T]()
	p := newProduct(fast, c, a, b, band.Size, n, k)
	ahead := ir.Reinterpret[float32](next)
	share := len(ahead) / ((band.Rows.Hi-band.Rows.Lo)/GemmRows + 1) // Each block prefetches this much.
	for i := band.Rows.Lo; i < band.Rows.Hi; i += GemmRows {
		rows, lo, cols := band.block(i, GemmRows)
		if fast != nil {
			p.block(i, lo, 0, rows, Padded[T](cols), k, false, ahead[:share])
		} else {
			gemmPortable(c.At(i, lo), a.At(i, 0), b.At(0, lo), rows, Padded[T](cols), k, false)
		}
		ahead = ahead[share:]
	}
}

// Stack is matrices that lie Step elements apart.
type Stack[T Float] struct {
	Matrix[T]
	Step int
}

func (s Stack[T]) layer(i int) Matrix[T] { return Matrix[T]{s.Data[i*s.Step:], s.Row, s.Col} }

// SumBandsTimes sets the band's rows of c to the sum, over the layers, of the band of a times b (Size × n). A row
// with no elements in the band may be left as it is. It works on blocks of that height, which is at most [GemmRows].
// Unless the height is 1 it also multiplies elements of a beside the band, so those must be zero, and b must be finite.
func SumBandsTimes[T Float](band Band, height int, c Matrix[T], a, b Stack[T], layers, n int) {
	fast := assembly[T]()
	a.layer(layers-1).pointer(band.Size, band.Size)
	b.layer(layers-1).pointer(band.Size, n)
	p := newProduct(fast, c, a.Matrix, b.Matrix, band.Size, n, band.Size)
	p.batches = layers
	p.aBatch, p.bBatch = 4*a.Step, 4*b.Step
	for j := 0; j < n; j += bandPanel {
		for i := band.Rows.Lo; i < band.Rows.Hi; i += height {
			rows, lo, cols := band.block(i, height)
			if cols <= 0 {
				continue
			}
			if fast != nil {
				p.block(i, j, lo, rows, min(bandPanel, n-j), cols, false, nil)
				continue
			}
			for layer := range layers {
				gemmPortable(c.At(i, j), a.layer(layer).At(i, lo), b.layer(layer).At(lo, j), rows, min(bandPanel, n-j), cols, layer > 0)
			}
		}
	}
}

// bandPanel is how many columns of b, in all its layers, stay in the cache while the blocks of a band pass over them.
const bandPanel = 64
