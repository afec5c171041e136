package importer

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"

	"github.com/eddy/eddy/internal/onnx/format"
)

// externalFiles opens each file of external data once.
type externalFiles struct {
	folder fs.FS
	opened map[string]fs.File
}

// section is the part of a file that holds a tensor's elements.
func (f *externalFiles) section(t *format.Tensor) (*io.SectionReader, error) {
	entries := map[string]string{}
	for _, entry := range t.External {
		entries[entry.Key] = entry.Value
	}
	file, size, err := f.open(path.Clean(entries["location"]))
	if err != nil {
		return nil, fmt.Errorf("the external data of %q: %w", t.Name, err)
	}
	offset, offsetErr := strconv.ParseInt(cmp.Or(entries["offset"], "0"), 10, 64)
	length, lengthErr := strconv.ParseInt(cmp.Or(entries["length"], fmt.Sprint(t.RawSize())), 10, 64)
	if offsetErr != nil || lengthErr != nil || offset < 0 || length < 0 || length > size-offset {
		return nil, fmt.Errorf("the external data of %q is not within the %d bytes of %s", t.Name, size, entries["location"])
	}
	return io.NewSectionReader(file, offset, length), nil
}

func (f *externalFiles) open(name string) (_ io.ReaderAt, size int64, err error) {
	if f.folder == nil {
		return nil, 0, fmt.Errorf("%s can only be read beside a model that is imported from a file", name)
	}
	if !fs.ValidPath(name) {
		return nil, 0, fmt.Errorf("%s is outside the model's folder", name)
	}
	info, err := fs.Stat(f.folder, name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() { // Opening a pipe would wait for a writer.
		return nil, 0, fmt.Errorf("%s is not a regular file", name)
	}
	if f.opened[name] == nil {
		if f.opened[name], err = f.folder.Open(name); err != nil {
			return nil, 0, err
		}
	}
	return f.opened[name].(io.ReaderAt), info.Size(), nil
}

func (f *externalFiles) close() {
	for _, file := range f.opened {
		if file != nil {
			_ = file.Close()
		}
	}
}
