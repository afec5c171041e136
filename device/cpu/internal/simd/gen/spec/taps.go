package spec

// tapLoop runs body for each tap of one output, with the tap's weight and its place in the sparse matrix.
type tapLoop func(body func(weight Register, sparse Address))

// gather emits the kernel that sets each row of dense to a weighted sum of rows of sparse.
func gather(m Machine) string {
	return tapsKernel(m, "gather", m.Factor, func(s Span, dense Address, eachTap tapLoop) {
		sums := s.Register()
		s.Do(Copy, sums, Constant(0), nil)
		eachTap(func(weight Register, sparse Address) { s.Do(AddProduct, sums, s.Load(sparse), weight) })
		s.Store(sums, dense)
	})
}

// scatter emits the transpose of gather, which adds each row of dense, weighted, to rows of sparse.
func scatter(m Machine) string {
	return tapsKernel(m, "scatter", m.Factor, func(s Span, dense Address, eachTap tapLoop) {
		x := s.Load(dense)
		eachTap(func(weight Register, sparse Address) {
			sums := s.Load(sparse)
			s.Do(AddProduct, sums, x, weight)
			s.Store(sums, sparse)
		})
	})
}

// intersect emits gather for bits, with And in place of the product and Or in place of the sum.
func intersect(m Machine) string {
	return tapsKernel(m, "intersect", m.Broadcast, func(s Span, dense Address, eachTap tapLoop) {
		union := s.Register()
		s.Do(Copy, union, Constant(0), nil)
		eachTap(func(mask Register, sparse Address) {
			common := s.Load(sparse)
			s.Do(And, common, common, mask)
			s.Do(Or, union, union, common)
		})
		s.Store(union, dense)
	})
}

// tapsKernel runs body on each span of each row of dense. That matrix has a row
// for each output of the table of taps, and sparse has one for each of its inputs.
func tapsKernel(m Machine, name string, loadWeight func(Address) Register, body func(s Span, dense Address, eachTap tapLoop)) string {
	const parameters = "dense, sparse, weight *float32, start, index *int32, outputs, n, denseRow, sparseRow int"
	return m.Function(name, parameters, func() {
		start, index, weights := parameter(m, "start"), parameter(m, "index"), parameter(m, "weight")
		denseRow, denseStride, sparseStride := parameter(m, "dense"), m.Argument("denseRow"), parameter(m, "sparseRow")
		m.Repeat(parameter(m, "outputs"), func() {
			dense, sparse := m.Variable(denseRow), parameter(m, "sparse")
			m.Columns(unroll, []Scalar{dense, sparse}, func(s Span) {
				body(s, at(dense), func(use func(Register, Address)) {
					m.Between(start, func(tap Scalar) {
						row := m.Row(sparse, m.LoadInt32(Address{Base: index, Index: tap}), sparseStride)
						use(loadWeight(Address{Base: weights, Index: tap}), at(row))
					})
				})
			})
			m.Advance(start, 4)
			m.Advance(denseRow, denseStride)
		})
	})
}
