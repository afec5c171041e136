// Package files reads whole files of a bounded size.
package files

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// Decode decodes the contents of a file of at most limit bytes. Every error names the file.
func Decode[T any](path string, limit int64, decode func([]byte) (T, error)) (T, error) {
	var none T
	data, err := read(path, limit)
	if err != nil {
		return none, err
	}
	value, err := decode(data)
	if err != nil {
		return none, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}

func read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	size := info.Size()
	if size <= limit { // a pipe's size shows only as it is read
		data.Grow(int(size) + bytes.MinRead)
		size, err = data.ReadFrom(io.LimitReader(file, limit+1))
	}
	if size > limit {
		return nil, fmt.Errorf("read %s: the file is over the limit of %d MiB", path, limit>>20)
	}
	return data.Bytes(), err
}
