package pytorch

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// element is a type of element: its name in the safetensors format, and its bytes.
type element struct {
	name string
	size int
}

// elements are listed by the names of PyTorch's storage classes.
var elements = map[string]element{
	"FloatStorage": {"F32", 4}, "DoubleStorage": {"F64", 8}, "HalfStorage": {"F16", 2}, "BFloat16Storage": {"BF16", 2},
	"LongStorage": {"I64", 8}, "IntStorage": {"I32", 4}, "ShortStorage": {"I16", 2}, "CharStorage": {"I8", 1},
	"ByteStorage": {"U8", 1}, "BoolStorage": {"BOOL", 1},
}

// storage is the memory that one or more tensors lie in.
type storage struct {
	element element
	data    []byte
}

// maxName bounds the length of a class's name and of a storage's key.
const maxName = 256

// storageOf resolves a pickle's reference to a storage: ("storage", class, key, device, length). The older
// format adds a sixth item, which is None unless the storage is part of another, as it could be before PyTorch 0.4.1.
func (r *reader) storageOf(reference any) (any, error) {
	items := elementsOf(reference)
	if len(items) > 0 && items[0] == "module" { // The older format stores the source code of a whole model's classes.
		return &class{}, nil
	}
	if len(items) < 5 || items[0] != "storage" {
		return nil, errors.New("it refers to something that is no storage")
	}
	kind, isClass := items[1].(*class)
	key, isText := items[2].(string)
	if !isClass || !isText || len(key) > maxName || len(items) > 5 && items[5] != nil {
		return nil, errors.New("it refers to a storage in an unknown way")
	}
	_, name, _ := strings.CutLast(kind.name, ".")
	e, isKnown := elements[name]
	if !isKnown {
		return nil, fmt.Errorf("it holds a %q, and eddy has no such element type", kind.name)
	}
	if r.storages[key] == nil {
		r.storages[key] = &storage{element: e}
	}
	if r.storages[key].element != e {
		return nil, fmt.Errorf("storage %q has two element types", key)
	}
	return r.storages[key], nil
}

// view is a tensor as PyTorch describes it. The offset and the strides count elements.
type view struct {
	storage        *storage
	offset, rank   int
	shape, strides [ir.MaxRank]int
}

// newView takes the arguments of PyTorch's _rebuild_tensor: a storage, an offset, a shape and strides.
func newView(args []any) (view, error) {
	var v view
	damaged := errors.New("a tensor's description is incomplete")
	if len(args) < 4 {
		return v, damaged
	}
	shape, strides := elementsOf(args[2]), elementsOf(args[3])
	if len(shape) > ir.MaxRank {
		return v, fmt.Errorf("a tensor has %d axes, and the limit is %d", len(shape), ir.MaxRank)
	}
	v.storage, _ = args[0].(*storage)
	v.offset = count(args[1])
	v.rank = len(shape)
	if v.storage == nil || v.offset < 0 || len(strides) != v.rank {
		return v, damaged
	}
	for axis := range shape {
		v.shape[axis], v.strides[axis] = count(shape[axis]), count(strides[axis])
		if min(v.shape[axis], v.strides[axis]) < 0 {
			return v, damaged
		}
	}
	return v, nil
}

// count is an integer that was pickled, or -1 for any other object.
func count(object any) int {
	if n, isInteger := object.(int); isInteger {
		return n
	}
	return -1
}

// fitsStorage reports whether all of a view that has elements lies within its storage.
func (v view) fitsStorage() bool {
	spare := len(v.storage.data)/v.storage.element.size - 1 - v.offset
	for axis, n := range v.shape[:v.rank] {
		if spare < 0 || n > 1 && v.strides[axis] > spare/(n-1) {
			return false
		}
		spare -= (n - 1) * v.strides[axis]
	}
	return spare >= 0
}

// appendElements appends, in row order, the elements that start at an offset and run along the axes from one on.
func (v view) appendElements(to []byte, axis, offset int) []byte {
	size := v.storage.element.size
	switch {
	case axis == v.rank:
		return append(to, v.storage.data[offset*size:][:size]...)
	case axis == v.rank-1 && v.strides[axis] == 1:
		return append(to, v.storage.data[offset*size:][:v.shape[axis]*size]...)
	}
	for i := range v.shape[axis] {
		to = v.appendElements(to, axis+1, offset+i*v.strides[axis])
	}
	return to
}

// tensorOf makes a view dense. It hands the elements to package safetensors, which knows how to widen them.
func (r *reader) tensorOf(v view) (ir.Tensor, error) {
	if t, isRead := r.views[v]; isRead {
		return t, nil
	}
	shape := ir.Shape(v.shape[:v.rank])
	if err := shape.Check(); err != nil {
		return ir.Tensor{}, err
	}
	if !shape.IsEmpty() && !v.fitsStorage() {
		return ir.Tensor{}, errors.New("it reaches past the end of its storage")
	}
	bytes := shape.Size() * v.storage.element.size
	if err := r.spend(bytes); err != nil {
		return ir.Tensor{}, err
	}
	header, err := json.Marshal(map[string]any{"": map[string]any{"dtype": v.storage.element.name, "shape": shape, "data_offsets": []int{0, bytes}}})
	if err != nil {
		return ir.Tensor{}, err
	}
	encoded := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+len(header)+bytes), uint64(len(header)))
	encoded = append(encoded, header...)
	if bytes > 0 {
		encoded = v.appendElements(encoded, 0, v.offset)
	}
	file, err := safetensors.Parse(encoded)
	r.views[v] = file.Tensors[""]
	return r.views[v], err
}

// maxDepth bounds how deeply dictionaries and lists are nested.
const maxDepth = 64

// collect finds the tensors in an object that has a name.
func (r *reader) collect(name string, object any, depth int) (err error) {
	if depth > maxDepth {
		return fmt.Errorf("its dictionaries and lists are nested over %d deep, or contain themselves", maxDepth)
	}
	switch object := object.(type) {
	case unreadableTensor:
		return fmt.Errorf("%.200q is no dense tensor, but one that %q makes", name, object)
	case view:
		if _, isTaken := r.tensors[name]; isTaken {
			return fmt.Errorf("two tensors are named %.200q", name)
		}
		if r.tensors[name], err = r.tensorOf(object); err != nil {
			return fmt.Errorf("%.200q: %w", name, err)
		}
	}
	for _, item := range itemsOf(object) {
		key, isNamed := item.Key.(string)
		if index, isInteger := item.Key.(int); isInteger {
			key, isNamed = strconv.Itoa(index), true
		}
		if name != "" {
			key = name + "." + key
		}
		if err := r.spend(1 + len(key)); err != nil {
			return err
		}
		if !isNamed {
			continue
		}
		if err := r.collect(key, item.Value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// itemsOf lists a dictionary's items, or a list's elements under their indices. Other objects have none.
func itemsOf(object any) (items types.Dict) {
	switch object := object.(type) {
	case *types.Dict:
		return *object
	case *dict:
		for _, pair := range elementsOf(object.pairs) {
			if pair := elementsOf(pair); len(pair) == 2 {
				items.Set(pair[0], pair[1])
			}
		}
		return append(items, object.Dict...)
	case *types.OrderedDict: // Protocols 4 and 5 name classes in a way that gives the library's own.
		for key, entry := range object.Map {
			items.Set(key, entry.Value)
		}
	}
	for i, element := range elementsOf(object) {
		items.Set(i, element)
	}
	return items
}
