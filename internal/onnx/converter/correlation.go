package converter

import (
	"github.com/eddy/eddy/internal/geometry"
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// correlator writes a cost volume of side × side displacements in a few operators for each row of them.
type correlator struct {
	ir.Correlation
	*call
	side, span    int // span is the distance in pixels from the first displacement to the last
	height, width *length
}

func (c *call) correlation(p ir.Correlation) *model.Value {
	r := correlator{p, c, 2*p.Reach + 1, 2 * p.Reach * p.Stride, c.out[2], c.out[3]}
	switch {
	case p.Find != ir.CorrelationCost:
		return c.decline()
	case !c.fitsTable(tile * r.side * r.side):
		return new(model.Value)
	case p.Signed:
		return r.differences()
	}
	return r.products().Do("Mul", c.x.scalar(1/float64(c.x.Shape[1])))
}

// framed is an operand over the result's pixels, with a border around them and more zeros on the right.
func (r correlator) framed(operand, border int, more *length) *model.Value {
	x, margin := r.Operands[operand].value, border-r.Margin
	if margin < 0 {
		x = slice(x, 2, -margin, r.height.shifted(2*border))
		x = slice(x, 3, -margin, r.width.shifted(2*border))
		margin = 0
	}
	if margin == 0 && more.is(0) {
		return x
	}
	zero, each := fixed(0), fixed(margin)
	return x.Do("Pad", vector(zero, zero, each, each, zero, zero, each, more.shifted(margin)))
}

// tile is how many pixels of a line go into one matrix product.
const tile = 16

// products multiplies each tile of a by the pixels of b that it can reach, and keeps the band of that matrix.
func (r correlator) products() *model.Value {
	batch, channels, tiles := r.x.lengths[0], fixed(r.x.Shape[1]), geometry.CeilDiv(r.width, fixed(tile))
	reached, lines, rounded := tile+r.span, r.height.Times(tiles), tiles.Times(fixed(tile))
	a := reshape(r.framed(0, 0, rounded.Minus(r.width)).Transpose(ir.ToNHWC.Order...), batch, lines, fixed(tile), channels)

	columns := reachedColumns(tiles, reached)
	b := r.framed(1, r.span/2, rounded.Minus(r.width)).Transpose(ir.ToNHWC.Order...).Gather(2, columns)
	b = reshape(b, batch, r.height.shifted(r.span).Times(tiles), fixed(reached), channels).Transpose(0, 1, 3, 2)

	rows := make([]*model.Value, r.side)
	for u := range rows {
		first := tiles.Times(fixed(u * r.Stride))
		rows[u] = a.Do("MatMul", b.Do("Slice", first.vector(), first.Plus(lines).vector(), model.Ints(1)))
	}
	band := make([]int, 0, tile*r.side*r.side)
	for row := range tile * r.side {
		for v := range r.side {
			band = append(band, row*reached+row/r.side+v*r.Stride)
		}
	}
	cost := model.Concat(3, rows...).Do("Reshape", model.Ints(0, 0, -1)).Gather(2, model.Ints(band...))
	return slice(reshape(cost, batch, r.height, rounded, r.out[1]), 2, 0, r.width).Transpose(ir.ToNCHW.Order...)
}

// reachedColumns lists, for each tile in turn, the columns of b that it can reach.
func reachedColumns(tiles *length, reached int) *model.Value {
	if tiles.free {
		return tiles.indices().Do("Mul", model.Ints(tile)).Unsqueeze(1).Do("Add", fixed(reached).indices()).Reshape(-1)
	}
	columns := make([]int, tiles.n*reached)
	for i := range columns {
		columns[i] = i/reached*tile + i%reached
	}
	return model.Ints(columns...)
}

// differences compares a with a stack of b's shifts across, for each shift down.
func (r correlator) differences() *model.Value {
	pair := func(first int) func(u int) *model.Value {
		a, b := r.framed(first, 0, fixed(0)).Unsqueeze(1), r.framed(first+1, r.span/2, fixed(0)).Unsqueeze(1)
		shifts := make([]*model.Value, r.side)
		for v := range shifts {
			shifts[v] = slice(b, 4, v*r.Stride, r.width)
		}
		stack := model.Concat(1, shifts...)
		return func(u int) *model.Value { return a.Do("Sub", slice(stack, 3, u*r.Stride, r.height)) }
	}
	difference, sign := pair(0), pair(2)
	rows := make([]*model.Value, r.side)
	for u := range rows {
		terms := difference(u).Do("Abs")
		if r.Operands[0].value != r.Operands[2].value || r.Operands[1].value != r.Operands[3].value {
			terms = difference(u).Do("Mul", sign(u).Do("Sign"))
		}
		rows[u] = terms.Do("ReduceMean").With("axes", []int{2}).With("keepdims", 0)
	}
	return model.Concat(1, rows...)
}
