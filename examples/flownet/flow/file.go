package flow

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// maxPixels bounds what a file's header can make a reader allocate. It is twice an 8K frame.
const maxPixels = 1 << 26

var errCutOff = errors.New("the file is cut off")

// decodeFile decodes the contents of the file at path. Every error names the file.
func decodeFile[T any](path string, decode func([]byte) (T, error)) (T, error) {
	var none T
	data, err := os.ReadFile(path)
	if err != nil {
		return none, err
	}
	value, err := decode(data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutOff
	}
	if err != nil {
		return none, fmt.Errorf("read %s: %w", path, err)
	}
	return value, nil
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 || width > maxPixels/height {
		return fmt.Errorf("size %dx%d is out of range (1 to %d pixels)", width, height, maxPixels)
	}
	return nil
}
