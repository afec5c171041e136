package ir

import "slices"

// Flops counts the arithmetic in v's definition, a multiply-add as two.
func (v *Value) Flops() float64 {
	size := func(v *Value) float64 { return float64(v.Type.Shape.Size()) }
	switch p := v.Primitive.(type) {
	case Conv:
		output, weight := v, v.Operands[1]
		switch p.Find {
		case ConvInput:
			output = v.Operands[0]
		case ConvWeight:
			output, weight = weight, output
		}
		return 2 * size(output) * size(weight) / float64(weight.Type.Shape[0])
	case Correlation:
		cost, image := v, v.Operands[0]
		if p.Find != CorrelationCost {
			cost, image = image, cost
		}
		return 2 * size(cost) * float64(p.Layout.Images(image.Type.Shape).C)
	case MatMul:
		a, rank := v.Operands[0].Type.Shape, len(v.Type.Shape)
		return 2 * size(v) * float64(a[len(a)-2:].Size()/v.Type.Shape[rank-2])
	case Unary, Binary, Gate:
		return size(v)
	case Chain:
		return size(v) * float64(len(p.Links))
	case Reduce:
		return size(v.Operands[0])
	}
	return 0
}

// Traffic counts the bytes that v's kernel must read and write.
func (v *Value) Traffic() float64 {
	bytes := v.Type.Bytes()
	for _, operand := range slices.Concat(v.Operands, v.Changed()) {
		bytes += operand.Type.Bytes()
	}
	return float64(bytes)
}
