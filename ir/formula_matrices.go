package ir

import "slices"

// broadcastShape is the shape to which two others are repeated, if they broadcast.
func broadcastShape(a, b Shape) Shape {
	rank := max(len(a), len(b))
	shape := a.Raised(rank)
	for axis, n := range b.Raised(rank) {
		if n != 1 {
			shape[axis] = n
		}
	}
	return shape
}

// productShape is the shape of a matrix product, and whether the factors' shapes allow one.
func productShape(a, b Shape, isTransposed bool) (_ Shape, ok bool) {
	product := MatMul{Transpose: [2]bool{false, isTransposed}}
	rows, depth := product.matrix(0, a)
	otherDepth, cols := product.matrix(1, b)
	batch := broadcastShape(a[:len(a)-2], b[:len(b)-2])
	return slices.Concat(batch, Shape{rows, cols}), depth == otherDepth && Broadcasts(a[:len(a)-2], batch)
}

func (t valueTerm) MatMul(other Term, isTransposed bool) Term {
	shape, _ := productShape(t.Type().Shape, other.Type().Shape, isTransposed)
	return t.add(MatMul{Transpose: [2]bool{false, isTransposed}}, shape, t.value, valueOf(other))
}

func (t valueTerm) Transposed() Term {
	rank := len(t.Type().Shape)
	order := make([]int, rank-2)
	for axis := range order {
		order[axis] = axis
	}
	order = append(order, rank-1, rank-2)
	return t.add(Transpose{order}, Permute(t.Type().Shape, order), t.value)
}

func (t valueTerm) Softmax(axis int) Term { return t.add(Softmax{Axis: axis}, t.Type().Shape, t.value) }
func (t valueTerm) Max(axis int) Term     { return t.to(Reduce{Max}, t.Type().Shape.With(axis, 1)) }

func (t valueTerm) Gate(control Term) Term {
	return t.add(Gate{}, broadcastShape(t.Type().Shape, control.Type().Shape), t.value, valueOf(control))
}

func (t valueTerm) Positions(axis int) Term {
	shape := t.Type().Shape
	positions := make([]float64, shape[axis])
	for i := range positions {
		positions[i] = float64(i)
	}
	laid := Shape{}.Raised(len(shape)).With(axis, len(positions))
	return t.add(Literal{TensorOf(t.Type().Shaped(laid), positions...).Data}, laid)
}
