package format

import (
	"fmt"
	"io"
	"math"
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"
)

// Encode returns a model's file.
func Encode(m *Model) ([]byte, error) {
	var e encoder
	e.message(reflect.ValueOf(m).Elem())
	if e.size > MaxBytes {
		return nil, fmt.Errorf("the model has %d bytes, but an ONNX file holds less than 2 GiB", e.size)
	}
	file := make([]byte, 0, e.size)
	for _, p := range e.pieces {
		file = append(file, p.bytes...)
		if p.section != nil {
			start := len(file)
			file = file[:start+int(p.section.Size())]
			if err := readAt(p.section, file[start:], 0); err != nil {
				return nil, err
			}
		}
	}
	return file, nil
}

// encoder collects a file in pieces, so that weights are copied once however deeply they nest.
type encoder struct {
	pieces []piece
	size   int64
}

// piece is some bytes, or else a section that is read when the pieces are joined.
type piece struct {
	bytes   []byte
	section *io.SectionReader
}

func (e *encoder) write(bytes []byte) {
	e.pieces = append(e.pieces, piece{bytes: bytes})
	e.size += int64(len(bytes))
}

func (e *encoder) message(v reflect.Value) {
	for i, number := range fieldNumbers(v.Type()) {
		if !v.Field(i).IsZero() {
			e.field(number, v.Field(i))
		}
	}
}

func (e *encoder) field(number protowire.Number, v reflect.Value) {
	tag := protowire.AppendTag(nil, number, wireType(v.Type()))
	if section, ok := reflect.TypeAssert[*io.SectionReader](v); ok {
		e.write(protowire.AppendVarint(tag, uint64(section.Size())))
		e.pieces = append(e.pieces, piece{section: section})
		e.size += section.Size()
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		e.field(number, v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			e.field(number, v.Index(i))
		}
	case reflect.Int64:
		e.write(protowire.AppendVarint(tag, uint64(v.Int())))
	case reflect.Float32:
		e.write(protowire.AppendFixed32(tag, math.Float32bits(float32(v.Float()))))
	case reflect.Float64:
		e.write(protowire.AppendFixed64(tag, math.Float64bits(v.Float())))
	case reflect.String:
		e.write(protowire.AppendString(tag, v.String()))
	default:
		var inner encoder
		inner.message(v)
		e.write(protowire.AppendVarint(tag, uint64(inner.size)))
		e.pieces = append(e.pieces, inner.pieces...)
		e.size += inner.size
	}
}
