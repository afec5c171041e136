// Package safetensors reads and writes Hugging Face's safetensors format, which
// holds named tensors and text, and which PyTorch opens too.
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// File is the contents of one file.
type File struct {
	Tensors  map[string]ir.Tensor
	Metadata map[string]string
}

const (
	metadataKey = "__metadata__"
	maxHeader   = 100 << 20 // the format's own limit
)

var dtypeNames = []string{ir.Float32: "F32", ir.Float64: "F64", ir.Int32: "I32", ir.Int64: "I64", ir.Uint8: "U8"}

// entry describes one tensor in the header.
type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Read reads a whole file.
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
	file, err := decode(f, info.Size())
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func decode(r io.ReaderAt, size int64) (File, error) {
	var length uint64
	if err := binary.Read(io.NewSectionReader(r, 0, size), binary.LittleEndian, &length); err != nil || length > min(maxHeader, uint64(size-8)) {
		return File{}, errors.New("not a safetensors file, or cut off in its header")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(r, 8, int64(length))).Decode(&header); err != nil {
		return File{}, fmt.Errorf("not a safetensors file: %w", err)
	}
	start := 8 + int64(length)
	data, file, total := io.NewSectionReader(r, start, size-start), File{Tensors: map[string]ir.Tensor{}}, 0
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var err error
		if name == metadataKey {
			err = json.Unmarshal(header[name], &file.Metadata)
		} else {
			file.Tensors[name], err = decodeTensor(header[name], data, int(data.Size())-total)
			total += len(file.Tensors[name].Data)
		}
		if err != nil {
			return File{}, fmt.Errorf("%q: %w", name, err)
		}
	}
	return file, nil
}

// decodeTensor reads a tensor, if it takes no more than the bytes that the others have left.
func decodeTensor(description json.RawMessage, data *io.SectionReader, left int) (ir.Tensor, error) {
	var e entry
	if err := json.Unmarshal(description, &e); err != nil {
		return ir.Tensor{}, err
	}
	dtype := slices.Index(dtypeNames, e.DType)
	if dtype < 0 {
		return ir.Tensor{}, fmt.Errorf("element type %q is not one of %v", e.DType, dtypeNames)
	}
	t, from, to := ir.Type{DType: ir.DType(dtype), Shape: e.Shape}, e.Offsets[0], e.Offsets[1]
	if err := t.Shape.Check(); err != nil {
		return ir.Tensor{}, err
	}
	if from < 0 || to < from || to-from != t.Bytes() {
		return ir.Tensor{}, fmt.Errorf("bytes %d to %d cannot hold %v", from, to, t)
	}
	if int64(to) > data.Size() || t.Bytes() > left {
		return ir.Tensor{}, errors.New("the file is cut off")
	}
	tensor, err := values.Alloc(t)
	if err == nil {
		_, err = data.ReadAt(tensor.Data, int64(from))
	}
	return tensor, err
}

// Write writes the file whole or not at all: on failure, an earlier one at that path stays.
func (f File) Write(path string) error {
	if _, ok := f.Tensors[metadataKey]; ok {
		return fmt.Errorf("%s: a tensor cannot be named %s", path, metadataKey)
	}
	header, offset := map[string]any{}, 0
	if len(f.Metadata) > 0 {
		header[metadataKey] = f.Metadata
	}
	// Wider elements go first, so that every tensor is aligned.
	names := slices.Sorted(maps.Keys(f.Tensors))
	slices.SortStableFunc(names, func(a, b string) int { return f.Tensors[b].DType.Size() - f.Tensors[a].DType.Size() })
	for _, name := range names {
		t := f.Tensors[name]
		header[name] = entry{dtypeNames[t.DType], append([]int{}, t.Shape...), [2]int{offset, offset + len(t.Data)}}
		offset += len(t.Data)
	}
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	text = append(text, strings.Repeat(" ", -len(text)&7)...)
	contents := make([]byte, 0, 8+len(text)+offset)
	contents = append(binary.LittleEndian.AppendUint64(contents, uint64(len(text))), text...)
	for _, name := range names {
		contents = append(contents, f.Tensors[name].Data...)
	}
	return maybe.WriteFile(path, contents, 0o644)
}
