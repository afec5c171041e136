package flow

import (
	"errors"
	"fmt"
	"io"

	"github.com/eddy/eddy/examples/flownet/flow/internal/files"
)

const (
	maxPixels    = 1 << 26 // twice an 8K frame
	maxFileBytes = 1 << 30 // above maxPixels in the widest format
)

var errCutOff = errors.New("the file is cut off")

// decodeFile decodes the contents of the file at path. Every error names the file.
func decodeFile[T any](path string, decode func([]byte) (T, error)) (T, error) {
	return files.Decode(path, maxFileBytes, func(data []byte) (T, error) {
		value, err := decode(data)
		if err != nil && len(data) == 0 {
			err = errors.New("the file is empty")
		} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutOff
		}
		return value, err
	})
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 || width > maxPixels/height {
		return fmt.Errorf("size %dx%d is out of range (1 to %d pixels)", width, height, maxPixels)
	}
	return nil
}

// checkRaster requires a size in range, and exactly its pixels in raster.
func checkRaster(raster []byte, width, height, pixelSize int) error {
	if err := checkSize(width, height); err != nil {
		return err
	}
	switch extra := len(raster) - width*height*pixelSize; {
	case extra < 0:
		return errCutOff
	case extra > 0:
		return fmt.Errorf("the file is too long for its %dx%d field", width, height)
	}
	return nil
}
