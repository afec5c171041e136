package kernels

import (
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// The tensors of a convolution.
const (
	Input = iota
	Weight
	Output
)

// ConvShapes lists a convolution's shapes by [Input], [Weight] and [Output].
func ConvShapes(r device.Request) [3]ir.Shape {
	return byTensor(r.Primitive.(ir.Conv), r.Result.Shape, r.Operands[0].Shape, r.Operands[1].Shape)
}

func byTensor[T any](c ir.Conv, result, first, second T) [3]T {
	return [...][3]T{ir.ConvOutput: {first, second, result}, ir.ConvInput: {result, second, first}, ir.ConvWeight: {first, result, second}}[c.Find]
}

func epilogueOf(c ir.Conv) (e Epilogue) {
	if c.Bias {
		e.Bias = operand(2)
	}
	if c.Activation != nil {
		e.Gated, e.Slope = true, c.Activation.Slope
	}
	return e
}

// phase is the pixels of a result, along one axis, that have the same taps.
type phase struct{ first, count, firstTap, taps, origin int }

func (b *builder) conv(c ir.Conv) {
	shapes := ConvShapes(b.Request)
	from, to, weight := c.Layout.Images(shapes[Input]), c.Layout.Images(shapes[Output]), shapes[Weight]
	strides := weight.Strides()
	p := product{imageSize: b.Operands[0].Shape.Size(), transposed: c.Find == ir.ConvWeight}
	p.Image, p.Step, p.TapStep, p.Epilogue = operand(0), c.Stride, c.Dilation, epilogueOf(c)
	p.Factor = Factor{operand(1), weight[0] / c.Groups * strides[0], strides[0], strides[1], [2]int(strides[2:])}
	var phases [2][]phase
	outStep := [2]int{1, 1}
	for axis := range phases {
		phases[axis] = []phase{{count: to.Size()[axis], taps: weight[2+axis], origin: -c.Padding[axis]}}
		if c.Find == ir.ConvInput {
			common := gcd(c.Stride[axis], c.Dilation[axis])
			phases[axis] = phasesOf(c, axis, from.Size()[axis], weight[2+axis], c.Stride[axis]/common)
			p.Step[axis], p.TapStep[axis], outStep[axis] = 1, -c.Dilation[axis]/common, c.Stride[axis]
			p.Factor.Taps[axis] *= c.Stride[axis] / common
		}
	}
	switch c.Find {
	case ir.ConvInput:
		from, to, p.Factor.Column, p.Factor.Channel = to, from, p.Factor.Channel, p.Factor.Column
	case ir.ConvWeight:
		p.Factor = Factor{Data: operand(1), Group: to.C / c.Groups, Column: 1, Channel: to.C}
	}
	p.Size, p.Pitch, p.OutStrides = from.Size(), from.C, [3]int{to.H * to.W * to.C, outStep[0] * to.W * to.C, outStep[1] * to.C}
	p.Channels, p.Columns, p.Groups = by(from.C/c.Groups), by(to.C/c.Groups), by(c.Groups)
	for _, y := range phases[0] {
		for _, x := range phases[1] {
			p.problems = append(p.problems, Problem{
				Factor: y.firstTap*strides[2] + x.firstTap, Out: (y.first*to.W + x.first) * to.C, Pixels: to.N * y.count * x.count, Taps: y.taps * x.taps,
				Origin: [2]int{y.origin, x.origin}, Width: by(x.count), Height: by(y.count), TapsAcross: by(max(x.taps, 1)),
			})
		}
	}
	b.multiply(p)
}

// phasesOf splits an axis of a transposed convolution into plain ones. Every period-th tap reaches a pixel, so none multiplies zeros.
func phasesOf(c ir.Conv, axis, length, taps, period int) []phase {
	stride, dilation := c.Stride[axis], c.Dilation[axis]
	phases := make([]phase, min(stride, length))
	for first := range phases {
		phases[first] = phase{first: first, count: intmath.CeilDiv(length-first, stride)}
	}
	for tap := range min(taps, period) {
		shift := tap*dilation - c.Padding[axis]
		if first := (shift%stride + stride) % stride; first < length {
			phases[first].firstTap, phases[first].taps, phases[first].origin = tap, intmath.CeilDiv(taps-tap, period), (first-shift)/stride
		}
	}
	return phases
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// matMul takes the left matrix for an image of one row, with a pixel for each of its own rows.
func (b *builder) matMul(m ir.MatMul) {
	split := len(b.Result.Shape) - 2
	batch, rows, columns, left := b.Result.Shape[:split], b.Result.Shape[split], b.Result.Shape[split+1], b.Operands[0]
	depth := left.Shape[len(left.Shape)-2:].Size() / rows
	p := product{imageSize: left.Shape.Size()}
	p.Image, p.Factor = operand(0), Factor{Data: operand(1), Column: 1, Channel: columns}
	if m.Transpose[0] {
		p.Image = b.scratch(left.Bytes())
		b.transpose(p.Image, operand(0), left.Shaped(ir.Shape{p.imageSize / rows / depth, depth, rows}), ir.Transpose{Order: []int{0, 2, 1}})
	}
	if m.Transpose[1] {
		p.Factor.Column, p.Factor.Channel = depth, 1
	}
	var strides [][]int
	for _, t := range b.Operands {
		strides = append(strides, broadcastStrides(t.Shape[:len(t.Shape)-2], split))
	}
	list, leftSize := loops(batch, strides...), rows*depth
	if list[0].strides[1] == 0 { // matrices that share their factor are one tall matrix
		rows, list = rows*list[0].count, list[1:]
	}
	p.Size, p.Step, p.Pitch, p.OutStrides = [2]int{1, rows}, [2]int{1, 1}, depth, [3]int{2: columns}
	p.Channels, p.Columns, p.Groups = by(depth), by(columns), by(1)
	for i := range steps(list) {
		q := Problem{Out: i * rows * columns, Pixels: rows, Taps: 1, Width: by(rows), Height: by(1), TapsAcross: by(1)}
		for _, l := range list {
			q.Image, q.Factor, i = q.Image+i%l.count*l.strides[0]*leftSize, q.Factor+i%l.count*l.strides[1]*depth*columns, i/l.count
		}
		p.problems = append(p.problems, q)
	}
	b.multiply(p)
}
