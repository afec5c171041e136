package simd

import "unsafe"

// Term is how far, in elements, one product's two factors lie from the starts of their rows.
type Term struct{ A, B int }

// TermsIn returns the terms that fit in scratch memory.
func TermsIn(room []int) []Term {
	return unsafe.Slice((*Term)(unsafe.Pointer(unsafe.SliceData(room))), len(room)/2)
}

// AddProducts adds to each of the rows of dst, element by element, the products of the
// rows of a and b as each term shifts them. Rows have n contiguous elements.
func AddProducts[T Float](dst, a, b Matrix[T], terms []Term, rows, n int) {
	if len(terms) == 0 {
		return
	}
	if fast := assembly[T](); fast != nil {
		var far [2]uint // a negative shift is far too
		for _, t := range terms {
			far = [2]uint{max(far[0], uint(t.A)), max(far[1], uint(t.B))}
		}
		a.At(0, int(far[0])).pointer(rows, n)
		b.At(0, int(far[1])).pointer(rows, n)
		fast.addProducts(dst.pointer(rows, n), first(a.Data), first(b.Data), &terms[0].A, len(terms), rows, n, 4*dst.Row, 4*a.Row, 4*b.Row)
		return
	}
	for _, t := range terms {
		Map(MulAdd, dst, a.At(0, t.A), b.At(0, t.B), rows, n, 0)
	}
}
