package simd

import "github.com/eddy/eddy/device/cpu/internal/winograd"

// Lines is a strided view of vectors: one starts at Data[Offset + line*Line + point*Point]. Point may be negative.
type Lines[T any] struct {
	Data                []T
	Offset, Point, Line int
}

// pointer checks that the view has that many vectors of n elements, and returns the first.
func (l Lines[T]) pointer(lines, points, n int) *float32 {
	reach := (points - 1) * l.Point
	_, _ = l.Data[l.Offset+min(reach, 0)], l.Data[l.Offset+max(reach, 0)+(lines-1)*l.Line+n-1]
	return first(l.Data[l.Offset:])
}

// Transform multiplies the points of each line of src by one of Winograd's
// matrices. Each point is a vector of n elements, a multiple of [Lanes].
func Transform[T Float](t winograd.Transform, dst, src Lines[T], lines, n int) {
	matrix := winograd.Matrices[t]
	if fast := assembly[T](); fast != nil {
		fast.transforms[t](dst.pointer(lines, len(matrix), n), src.pointer(lines, len(matrix[0]), n),
			lines, fast.vectors(n), 4*dst.Point, 4*dst.Line, 4*src.Point, 4*src.Line)
		return
	}
	for line := range lines {
		for i, row := range matrix {
			out := dst.Data[dst.Offset+line*dst.Line+i*dst.Point:][:n]
			clear(out)
			for j, factor := range row {
				if factor != 0 {
					AddScaled(out, src.Data[src.Offset+line*src.Line+j*src.Point:][:n], T(factor))
				}
			}
		}
	}
}
