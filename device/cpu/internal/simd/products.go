package simd

import "unsafe"

// Term is the offsets, in elements, of one product's two factors.
type Term struct{ A, B int }

// TermsIn views scratch memory as half as many terms.
func TermsIn(scratch []int) []Term {
	return unsafe.Slice((*Term)(unsafe.Pointer(unsafe.SliceData(scratch))), len(scratch)/2)
}

// AddProducts adds a(i, j+t.A) * b(i, j+t.B) to dst(i, j), for each term t. Rows have n contiguous elements.
func AddProducts[T Float](dst, a, b Matrix[T], terms []Term, rows, n int) {
	if len(terms) == 0 {
		return
	}
	if fast := assembly[T](); fast != nil {
		var far [2]uint // The largest offsets. A negative one wraps around, and so fails the check.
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
