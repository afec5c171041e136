package model

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is protobuf in pieces, so that weights are copied once however deeply they nest.
// The fields' numbers are those of onnx.proto.
type message [][]byte

func (m message) size() (size int) {
	for _, piece := range m {
		size += len(piece)
	}
	return size
}

func (m message) number(field protowire.Number, values ...int) message {
	for _, v := range values {
		m = append(m, protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(v)))
	}
	return m
}

func (m message) nested(field protowire.Number, inner message) message {
	header := protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.BytesType), uint64(inner.size()))
	return append(append(m, header), inner...)
}

func (m message) text(field protowire.Number, values ...string) message {
	for _, v := range values {
		m = m.nested(field, message{[]byte(v)})
	}
	return m
}

func (a attribute) proto() message {
	const kind = 20
	m := message{}.text(1, a.name)
	switch v := a.value.(type) {
	case float64:
		bits := math.Float32bits(float32(v))
		return append(m, protowire.AppendFixed32(protowire.AppendTag(nil, 2, protowire.Fixed32Type), bits)).number(kind, 1)
	case int:
		return m.number(3, v).number(kind, 2)
	case string:
		return m.text(4, v).number(kind, 3)
	}
	return m.number(8, a.value.([]int)...).number(kind, 7)
}

func (c constant) proto(name string) message {
	return message{}.number(1, c.shape...).number(2, c.element).text(8, name).nested(9, message{c.data})
}

func (v *Value) proto(inputs []string, output string) message {
	outputs := []string{output}
	if v.isSecond {
		outputs = []string{output + "/unused", output}
	}
	m := message{}.text(1, inputs...).text(2, outputs...).text(3, output).text(4, v.Op)
	for _, a := range v.attributes {
		m = m.nested(5, a.proto())
	}
	return m
}

func (p Port) proto() message {
	var shape message
	for axis, n := range p.Type.Shape {
		if p.Symbols[axis] == "" {
			shape = shape.nested(1, message{}.number(1, n))
		} else {
			shape = shape.nested(1, message{}.text(2, p.Symbols[axis]))
		}
	}
	tensor := message{}.number(1, ElementType(p.Type.DType)).nested(2, shape)
	return message{}.text(1, p.Name).nested(2, message{}.nested(1, tensor))
}
