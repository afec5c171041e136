package cudnn

import (
	"slices"
	"unsafe"
)

// attribute is a name with its values.
type attribute struct {
	name, kind int32
	count      int
	values     unsafe.Pointer
}

func with[T any](name, kind int32, values ...T) attribute {
	return attribute{name, kind, len(values), unsafe.Pointer(&values[0])}
}

// descriptors makes descriptors that are freed together. After a failure it does nothing.
type descriptors struct {
	*Library
	made []descriptor
	err  error
}

func (d *descriptors) call(f func() status) {
	if d.err == nil {
		d.err = d.check(f())
	}
}

// empty returns a descriptor for cuDNN to fill.
func (d *descriptors) empty(kind int32) (made descriptor) {
	d.call(func() status { return d.api.NewDescriptor(kind, &made) })
	if d.err == nil {
		d.made = append(d.made, made)
	}
	return made
}

func (d *descriptors) describe(kind int32, attributes ...attribute) descriptor {
	made := d.empty(kind)
	for _, a := range attributes {
		d.call(func() status { return d.api.Set(made, a.name, a.kind, a.count, a.values) })
	}
	d.call(func() status { return d.api.Finalize(made) })
	return made
}

// read fills as much of room as an attribute has values for, and returns that.
func read[T any](d *descriptors, from descriptor, name, kind int32, room ...T) []T {
	var count int
	d.call(func() status { return d.api.Get(from, name, kind, len(room), &count, unsafe.Pointer(&room[0])) })
	if d.err != nil {
		return nil
	}
	return room[:min(count, len(room))]
}

func (d *descriptors) free() {
	for _, made := range slices.Backward(d.made) {
		d.api.DestroyDescriptor(made)
	}
}
