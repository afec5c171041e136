package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Read reads a whole file. Types that eddy lacks are widened without loss: F16 and
// BF16 to float32, I8, I16 and U16 to int32, and U32 to int64.
func Read(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return File{}, err
	}
	file, err := decode(f, int(info.Size()))
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Parse is [Read] for a file that is in memory, such as an embedded one.
func Parse(data []byte) (File, error) { return decode(bytes.NewReader(data), len(data)) }

// decode allocates no tensor until the whole header has been found to agree with the file's size.
func decode(r io.Reader, size int) (File, error) {
	header, left, err := readHeader(r, size)
	if err != nil {
		return File{}, err
	}
	file := File{Tensors: map[string]ir.Tensor{}}
	var all []stored
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if name == metadataKey {
			err = json.Unmarshal(header[name], &file.Metadata)
		} else {
			all = append(all, stored{name: name})
			err = all[len(all)-1].parse(header[name])
		}
		if err != nil {
			return File{}, fmt.Errorf("%q: %w", name, err)
		}
	}
	slices.SortStableFunc(all, func(a, b stored) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	if err := checkPacked(all, left); err != nil {
		return File{}, err
	}
	for _, s := range all {
		if file.Tensors[s.name], err = s.read(r); err != nil {
			return File{}, fmt.Errorf("%q: %w", s.name, err)
		}
	}
	return file, nil
}

// readHeader returns the header, and the number of bytes after it.
func readHeader(r io.Reader, size int) (header map[string]json.RawMessage, left int, err error) {
	var start [8]byte
	_, err = io.ReadFull(r, start[:])
	length := binary.LittleEndian.Uint64(start[:])
	if err != nil || length > min(maxHeader, uint64(size-len(start))) {
		if string(start[:4]) == "PK\x03\x04" {
			return nil, 0, errors.New("not a safetensors file, but a zip archive such as torch.save writes; use safetensors.torch.save_file")
		}
		return nil, 0, errors.New("not a safetensors file, or cut off in its header")
	}
	text, err := memory.Alloc(int(length))
	if err != nil {
		return nil, 0, err
	}
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, 0, err
	}
	if err := json.Unmarshal(text, &header); err != nil || header == nil {
		return nil, 0, fmt.Errorf("not a safetensors file: %w", cmp.Or(err, errors.New("its header is null")))
	}
	return header, size - len(start) - len(text), nil
}

// stored is a tensor that is still in the file.
type stored struct {
	name     string
	element  element
	t        ir.Type
	from, to int
}

func (s *stored) parse(description json.RawMessage) (err error) {
	var e entry
	if err := json.Unmarshal(description, &e); err != nil {
		return err
	}
	s.element, err = elementNamed(e.DType)
	if err := cmp.Or(err, ir.Shape(e.Shape).Check()); err != nil {
		return err
	}
	s.t = ir.Type{DType: s.element.dtype, Shape: e.Shape}
	s.from, s.to = e.Offsets[0], e.Offsets[1]
	if s.from < 0 || s.to < s.from || s.to-s.from != s.t.Shape.Size()*s.element.size {
		return fmt.Errorf("bytes %d to %d cannot hold %s%v", s.from, s.to, e.DType, e.Shape)
	}
	return nil
}

// checkPacked checks that the tensors fill the data without gaps or overlaps, as the format demands, and that they fit in memory.
func checkPacked(sorted []stored, size int) error {
	end, needed := 0, 0
	for _, s := range sorted {
		switch {
		case s.to > size:
			return fmt.Errorf("%q: the file is cut off", s.name)
		case s.from != end:
			return fmt.Errorf("%q starts at byte %d, but the data before it ends at %d", s.name, s.from, end)
		}
		end = s.to
		needed += s.t.Bytes()
	}
	if end != size {
		return fmt.Errorf("the last %d bytes belong to no tensor", size-end)
	}
	return memory.Check(needed)
}

func (s stored) read(r io.Reader) (ir.Tensor, error) {
	tensor, err := values.Alloc(s.t)
	if err != nil {
		return tensor, err
	}
	if s.element.widen == nil {
		_, err = io.ReadFull(r, tensor.Data)
		return tensor, err
	}
	const batch = 1 << 16 // elements
	narrow := ir.NewTensor(ir.Type{DType: ir.Uint8, Shape: ir.Shape{min(s.to-s.from, batch*s.element.size)}}).Data
	for wide := range slices.Chunk(tensor.Data, batch*s.t.DType.Size()) {
		narrow = narrow[:len(wide)/s.t.DType.Size()*s.element.size]
		if _, err := io.ReadFull(r, narrow); err != nil {
			return tensor, err
		}
		s.element.widen(wide, narrow)
	}
	return tensor, nil
}
