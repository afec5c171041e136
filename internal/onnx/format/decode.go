package format

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Limits on a file. They bound the time and the memory that decoding takes.
const (
	MaxBytes = math.MaxInt32
	maxItems = 1 << 22 // messages and strings
	maxDepth = 100     // messages within messages
)

var errTruncated = errors.New("it is cut short, or is no ONNX file")

// Decode reads a model. The raw elements of its tensors stay in the file, which must be open while they are used.
func Decode(file io.ReaderAt, size int64) (*Model, error) {
	if size > MaxBytes {
		return nil, fmt.Errorf("it has %d bytes, but an ONNX file holds less than 2 GiB", size)
	}
	d, m := &decoder{file: file, size: size}, new(Model)
	if err := d.message(reflect.ValueOf(m).Elem(), size, 0); err != nil {
		return nil, err
	}
	if m.Graph == nil || len(m.Opsets) == 0 {
		return nil, errTruncated
	}
	return m, nil
}

type decoder struct {
	file     io.ReaderAt
	size     int64
	position int64
	buffered []byte // the file's bytes from the position on
	buffer   [4096]byte
	items    int
}

// message decodes the fields up to an offset into a struct, and skips those that it lacks.
func (d *decoder) message(v reflect.Value, end int64, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("its messages nest more than %d deep", maxDepth)
	}
	numbers := fieldNumbers(v.Type())
	for d.position < end {
		tag, err := d.number(protowire.VarintType, end)
		if err != nil {
			return err
		}
		number, wire := protowire.DecodeTag(tag)
		if number < protowire.MinValidNumber {
			return errTruncated
		}
		if i := slices.Index(numbers, number); i >= 0 {
			err = d.field(v.Field(i), wire, end, depth)
		} else {
			err = d.skipField(wire, end)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) skipField(wire protowire.Type, end int64) error {
	if wire != protowire.BytesType {
		_, err := d.number(wire, end)
		return err
	}
	length, err := d.length(end)
	d.skip(length)
	return err
}

func (d *decoder) field(v reflect.Value, wire protowire.Type, end int64, depth int) error {
	own := wireType(v.Type())
	isPacked := v.Kind() == reflect.Slice && wire == protowire.BytesType && own != wire
	switch {
	case isPacked:
		return d.packed(v, own, end)
	case wire != own:
		return errTruncated
	case v.Kind() == reflect.Slice:
		v.Grow(1)
		v.SetLen(v.Len() + 1)
		return d.field(v.Index(v.Len()-1), wire, end, depth)
	case v.Kind() == reflect.Pointer && v.Type() != sectionType:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return d.field(v.Elem(), wire, end, depth)
	case wire == protowire.BytesType:
		return d.delimited(v, end, depth)
	}
	bits, err := d.number(wire, end)
	switch wire {
	case protowire.Fixed32Type:
		v.SetFloat(float64(math.Float32frombits(uint32(bits))))
	case protowire.Fixed64Type:
		v.SetFloat(math.Float64frombits(bits))
	default:
		v.SetInt(int64(bits))
	}
	return err
}

// packed decodes a run of numbers that share one tag.
func (d *decoder) packed(list reflect.Value, wire protowire.Type, end int64) error {
	length, err := d.length(end)
	if wire != protowire.VarintType {
		list.Grow(int(length) / int(list.Type().Elem().Size()))
	}
	for end := d.position + length; err == nil && d.position < end; {
		err = d.field(list, wire, end, 0)
	}
	return err
}

// delimited decodes a field that starts with its length: a string, a section or a message.
func (d *decoder) delimited(v reflect.Value, end int64, depth int) error {
	d.items++
	if d.items > maxItems {
		return fmt.Errorf("it has more than %d names, nodes and attributes", maxItems)
	}
	length, err := d.length(end)
	switch {
	case err != nil:
		return err
	case v.Kind() == reflect.Struct:
		return d.message(v, d.position+length, depth+1)
	case v.Type() == sectionType:
		v.Set(reflect.ValueOf(io.NewSectionReader(d.file, d.position, length)))
	case length <= int64(len(d.buffered)):
		v.SetString(string(d.buffered[:length]))
	default:
		text := make([]byte, length)
		err = readAt(d.file, text, d.position)
		v.SetString(string(text))
	}
	d.skip(length)
	return err
}

// length reads the length of a field, which must end by an offset.
func (d *decoder) length(end int64) (int64, error) {
	length, err := d.number(protowire.VarintType, end)
	if err == nil && length > uint64(end-d.position) {
		return 0, errTruncated
	}
	return int64(length), err
}

// number reads the bits of one number, which must end by an offset.
func (d *decoder) number(wire protowire.Type, end int64) (bits uint64, err error) {
	const longest = 10
	if rest := d.size - d.position; int64(len(d.buffered)) < min(longest, rest) {
		d.buffered = d.buffer[:min(int64(len(d.buffer)), rest)]
		if err := readAt(d.file, d.buffered, d.position); err != nil {
			return 0, err
		}
	}
	used := -1
	switch wire {
	case protowire.VarintType:
		bits, used = protowire.ConsumeVarint(d.buffered)
	case protowire.Fixed64Type:
		bits, used = protowire.ConsumeFixed64(d.buffered)
	case protowire.Fixed32Type:
		var narrow uint32
		narrow, used = protowire.ConsumeFixed32(d.buffered)
		bits = uint64(narrow)
	}
	if used < 0 || d.position+int64(used) > end {
		return 0, errTruncated
	}
	d.skip(int64(used))
	return bits, nil
}

func (d *decoder) skip(length int64) {
	d.position += length
	d.buffered = d.buffered[min(length, int64(len(d.buffered))):]
}

// readAt fills a buffer. Unlike ReadAt itself, it succeeds with an empty one at the end of the file.
func readAt(file io.ReaderAt, buffer []byte, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(file, offset, int64(len(buffer))), buffer)
	return err
}
