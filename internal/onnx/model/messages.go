package model

import "github.com/eddy/eddy/internal/onnx/format"

func (a attribute) message() format.Attribute {
	switch v := a.value.(type) {
	case float64:
		return format.Attribute{Name: a.name, Kind: format.FloatKind, Float: new(float32(v))}
	case int:
		return format.Attribute{Name: a.name, Kind: format.IntKind, Int: new(int64(v))}
	case string:
		return format.Attribute{Name: a.name, Kind: format.TextKind, Text: &v}
	}
	return format.Attribute{Name: a.name, Kind: format.IntsKind, Ints: format.Int64s(a.value.([]int))}
}

func (c constant) message(name string) format.Tensor {
	t := format.NewTensor(c.element, c.shape, c.data)
	t.Name = name
	return t
}

func (v *Value) message(inputs []string, output string) format.Node {
	n := format.Node{Name: output, Op: v.Op, Inputs: inputs, Outputs: []string{output}}
	if v.isSecond {
		n.Outputs = []string{output + "/unused", output}
	}
	for _, a := range v.attributes {
		n.Attributes = append(n.Attributes, a.message())
	}
	return n
}

func (p Port) message() format.ValueInfo {
	shape := &format.Shape{Axes: make([]format.Axis, len(p.Type.Shape))}
	for axis, n := range p.Type.Shape {
		shape.Axes[axis].Symbol = p.Symbols[axis]
		if p.Symbols[axis] == "" {
			shape.Axes[axis].Length = new(int64(n))
		}
	}
	return format.ValueInfo{Name: p.Name, Type: format.Type{Tensor: &format.TensorType{Element: format.ElementOf(p.Type.DType), Shape: shape}}}
}
