package spec

import "math"

// fold reduces each row of a matrix to one value.
type fold struct {
	op       Op // It joins two partial results.
	identity Constant
	// absorb, if there is one, adds a span to the partial results in place of op.
	absorb func(s Span, partial, x Register, b Address)
}

// folds emits the table of simd.Fold, whose keys are the names of functions in package simd.
func folds(m Machine) string {
	dot := func(s Span, partial, x Register, b Address) { s.Do(AddProduct, partial, x, s.Load(b)) }
	return List("foldKernel", []string{
		"Add: " + fold{Add, 0, nil}.emit(m, "foldAdd"),
		"MulAdd: " + fold{Add, 0, dot}.emit(m, "foldMulAdd"),
		"Max: " + fold{Maximum, Constant(math.Inf(-1)), nil}.emit(m, "foldMax"),
		"Min: " + fold{Minimum, Constant(math.Inf(1)), nil}.emit(m, "foldMin"),
	})
}

// maxAbs emits the fold that finds the largest magnitude. As integers, the bits of magnitudes are in order, with NaN last.
func maxAbs(m Machine) string {
	return fold{MaxInts, 0, func(s Span, partial, x Register, _ Address) {
		s.Do(Absolute, x, x, nil)
		s.Do(MaxInts, partial, partial, x)
	}}.emit(m, "maxAbs")
}

func (f fold) emit(m Machine, name string) string {
	// At least 32 partial results hide the latency of adding, and keep the rounding error small.
	vectors := max(32/m.Width(), unroll)
	return m.Function(name, "dst, a, b *float32, rows, n, dstRow, aRow, bRow int", func() {
		eachRow(m, []string{"dst", "a", "b"}, func(cursors []Scalar) {
			dst, a, b := cursors[0], cursors[1], cursors[2]
			partial := m.Whole(vectors).Register()
			m.Whole(vectors).Do(Copy, partial, f.identity, nil)
			m.Columns(vectors, []Scalar{a, b}, func(s Span) {
				x := s.Load(at(a))
				if f.identity != 0 {
					s.Pad(x, f.identity)
				}
				if f.absorb != nil {
					f.absorb(s, partial, x, at(b))
				} else {
					s.Do(f.op, partial, partial, x)
				}
			})
			m.StoreFolded(f.op, partial, vectors, dst)
		})
	})
}

// scanColumns emits the kernel of simd.ScanColumns. It shifts one bit for each row into the masks, from the right.
func scanColumns(m Machine) string {
	const one Constant = math.SmallestNonzeroFloat32 // Its bits are the integer 1.
	return m.Function("scanColumns", "largest, nonzero, src *float32, rows, n, srcRow int", func() {
		largests, masks, top := parameter(m, "largest"), parameter(m, "nonzero"), parameter(m, "src")
		stride := m.Argument("srcRow")
		m.Columns(unroll, []Scalar{largests, masks, top}, func(s Span) {
			largest, mask, row := s.Load(at(largests)), s.Register(), m.Variable(top)
			s.Do(Copy, mask, Constant(0), nil)
			m.Repeat(parameter(m, "rows"), func() {
				x := s.Load(at(row))
				s.Do(Absolute, x, x, nil)
				s.Do(MaxInts, largest, largest, x)
				s.Do(MinInts, x, x, one)
				s.Do(AddInts, mask, mask, mask)
				s.Do(AddInts, mask, mask, x)
				m.Advance(row, stride)
			})
			s.Store(largest, at(largests))
			s.Store(mask, at(masks))
		})
	})
}
