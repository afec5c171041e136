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
	p := newProduct(fast, c, a, b, band.Size, n, k)
	ahead := ir.Reinterpret[float32](next)
	for i, share := band.First, len(ahead)/((band.End-band.First)/GemmRows+1); i < band.End; i, ahead = i+GemmRows, ahead[share:] {
		if rows, lo, cols := band.block(i); fast != nil {
			p.block(i, lo, 0, rows, Padded[T](cols), k, false, ahead[:share])
		} else {
			gemmPortable(c.At(i, lo), a.At(i, 0), b.At(0, lo), rows, Padded[T](cols), k, false)
		}
	}
}

// Stack is matrices that lie Step elements apart.
type Stack[T Float] struct {
	Matrix[T]
	Step int
}

func (s Stack[T]) layer(i int) Matrix[T] { return Matrix[T]{s.Data[i*s.Step:], s.Row, s.Col} }

// SumBandsTimes sets c to the sum, over the layers, of the band of a times b (Size × n). Beside its band, a must be zero.
func SumBandsTimes[T Float](band Band, c Matrix[T], a, b Stack[T], layers, n int) {
	fast := assembly[T]()
	a.layer(layers-1).pointer(band.Size, band.Size)
	b.layer(layers-1).pointer(band.Size, n)
	p := newProduct(fast, c, a.Matrix, b.Matrix, band.Size, n, band.Size)
	p.batches, p.aBatch, p.bBatch = layers, 4*a.Step, 4*b.Step
	for j := 0; j < n; j += bandPanel {
		for i := band.First; i < band.End; i += GemmRows {
			rows, lo, cols := band.block(i)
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
