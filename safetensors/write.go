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
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/eddy/eddy/internal/atomicfile"
	"github.com/eddy/eddy/ir"
)

// Write writes the file whole or not at all: on failure, an earlier one at that path stays. It writes
// straight from the tensors' memory, to a temporary file in the same folder. If the process is killed
// meanwhile, the next Write to that folder removes the temporary file.
func (f File) Write(path string) error {
	contents, err := f.encode()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	atomicfile.Clean(filepath.Dir(path))
	return atomicfile.Write(path, contents)
}

// Check returns an error if a tensor's name cannot be stored, or its data does not fit its type.
func (f File) Check() error {
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		if err := check(name, f.Tensors[name]); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
	}
	return nil
}

func check(name string, t ir.Tensor) error {
	switch err := t.Shape.Check(); {
	case name == metadataKey || !utf8.ValidString(name):
		return errors.New("a tensor's name must be UTF-8, and not " + metadataKey)
	case t.DType > ir.Bool:
		return fmt.Errorf("unknown element type %d", t.DType)
	case err == nil && len(t.Data) != t.Bytes():
		return fmt.Errorf("%d bytes are no %v", len(t.Data), t.Type)
	default:
		return err
	}
}

func (f File) encode() (io.Reader, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	header := map[string]any{}
	if len(f.Metadata) > 0 {
		header[metadataKey] = f.Metadata
	}
	// Wider elements go first, so that every tensor is aligned.
	names := slices.SortedFunc(maps.Keys(f.Tensors), func(a, b string) int {
		return cmp.Or(f.Tensors[b].DType.Size()-f.Tensors[a].DType.Size(), cmp.Compare(a, b))
	})
	var data []io.Reader
	offset := 0
	for _, name := range names {
		t := f.Tensors[name]
		header[name] = entry{elements[t.DType].name, append([]int{}, t.Shape...), [2]int{offset, offset + len(t.Data)}}
		data = append(data, bytes.NewReader(t.Data))
		offset += len(t.Data)
	}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	text = append(text, strings.Repeat(" ", -len(text)&7)...) // pads the header to a multiple of 8 bytes
	if len(text) > maxHeader {
		return nil, fmt.Errorf("the names and the metadata take %d bytes, and the limit is %d", len(text), maxHeader)
	}
	start := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	return io.MultiReader(bytes.NewReader(start), io.MultiReader(data...)), nil
}
