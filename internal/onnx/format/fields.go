package format

import (
	"io"
	"reflect"
	"strconv"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

var sectionType = reflect.TypeFor[*io.SectionReader]()

var numbersByType sync.Map // reflect.Type → []protowire.Number

// fieldNumbers lists the numbers in the tags of a message's fields.
func fieldNumbers(message reflect.Type) []protowire.Number {
	if known, ok := numbersByType.Load(message); ok {
		return known.([]protowire.Number)
	}
	var numbers []protowire.Number
	for field := range message.Fields() {
		number, _ := strconv.Atoi(field.Tag.Get("onnx"))
		numbers = append(numbers, protowire.Number(number))
	}
	numbersByType.Store(message, numbers)
	return numbers
}

// wireType is how one value of a field's type, or one element of it, is encoded.
func wireType(t reflect.Type) protowire.Type {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return wireType(t.Elem())
	case reflect.Int64:
		return protowire.VarintType
	case reflect.Float32:
		return protowire.Fixed32Type
	case reflect.Float64:
		return protowire.Fixed64Type
	}
	return protowire.BytesType
}
