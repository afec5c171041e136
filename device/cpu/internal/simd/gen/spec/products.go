package spec

// addProducts emits the kernel that adds element-wise products of rows of a and b, at a list of offsets, to each row of dst.
func addProducts(m Machine) string {
	const parameters = "dst, a, b *float32, terms *int, count, rows, n, dstRow, aRow, bRow int"
	return m.Function("addProducts", parameters, func() {
		eachRow(m, []string{"dst", "a", "b"}, func(cursors []Scalar) {
			dst, a, b := cursors[0], cursors[1], cursors[2]
			m.Columns(unroll, cursors, func(s Span) {
				sums, terms := s.Load(at(dst)), parameter(m, "terms")
				m.Repeat(parameter(m, "count"), func() {
					inA, inB := m.NextPair(terms)
					s.Do(AddProduct, sums, s.Load(Address{Base: a, Index: inA}), s.Load(Address{Base: b, Index: inB}))
				})
				s.Store(sums, at(dst))
			})
		})
	})
}

// eachRow runs body as many times as the parameter rows says, with a cursor at the start of that row in each
// of the named matrices. The stride of the matrix x is the parameter xRow.
func eachRow(m Machine, matrices []string, body func(cursors []Scalar)) {
	var starts, strides []Scalar
	for _, name := range matrices {
		starts = append(starts, parameter(m, name))
		strides = append(strides, m.Argument(name+"Row"))
	}
	m.Repeat(parameter(m, "rows"), func() {
		var cursors []Scalar
		for _, start := range starts {
			cursors = append(cursors, m.Variable(start))
		}
		body(cursors)
		for i, start := range starts {
			m.Advance(start, strides[i])
		}
	})
}
