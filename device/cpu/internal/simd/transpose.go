package simd

import "github.com/eddy/eddy/ir"

// block is the side of the squares that the assembly transposes.
const block = 8

// Transpose sets dst (cols × rows) to the transpose of src (rows × cols). Both have contiguous rows.
func Transpose[T ir.Number](dst, src Matrix[T], rows, cols int) {
	fast := assembly[T]()
	if fast == nil || min(rows, cols) < block {
		copyStrided(dst.Transposed(), src, rows, cols)
		return
	}
	// Strips run along the longer side. At a ragged edge, the last block overlaps the one before it.
	strip := func(i, j, blocks, down, across int) {
		fast.transpose(first(dst.At(j, i).Data), first(src.At(i, j).Data), blocks,
			4*dst.Row, 4*src.Row, 4*(across*dst.Row+down), 4*(down*src.Row+across))
	}
	dst.pointer(cols, rows)
	src.pointer(rows, cols)
	for at := 0; at < min(rows, cols); at += block {
		if at := min(at, min(rows, cols)-block); rows <= cols {
			strip(at, 0, cols/block, 0, block)
			if cols%block != 0 {
				strip(at, cols-block, 1, 0, 0)
			}
		} else {
			strip(0, at, rows/block, block, 0)
			if rows%block != 0 {
				strip(rows-block, at, 1, 0, 0)
			}
		}
	}
}

// copyStrided copies between any two views, along their longer side.
func copyStrided[T ir.Number](dst, src Matrix[T], rows, cols int) {
	if rows > cols {
		dst, src, rows, cols = dst.Transposed(), src.Transposed(), cols, rows
	}
	for i := range rows {
		to, from := i*dst.Row, i*src.Row
		for range cols {
			dst.Data[to] = src.Data[from]
			to, from = to+dst.Col, from+src.Col
		}
	}
}
