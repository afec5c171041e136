package flow

import (
	"bytes"
	"fmt"
	"image/png"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// WriteField writes f in the format that path's extension names, in either case: .flo for the
// vectors, or .png for a Picture scaled to the longest one. Except on Windows, the file is
// replaced atomically.
func WriteField(path string, f Field) error {
	encode, err := encoderFor(path)
	if err != nil {
		return err
	}
	data, err := encode(f)
	if err == nil {
		err = maybe.WriteFile(path, data, 0o666)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// CheckOutputName returns the error that WriteField would give for path's extension, if any.
func CheckOutputName(path string) error {
	_, err := encoderFor(path)
	return err
}

func encoderFor(path string) (func(Field) ([]byte, error), error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".flo":
		return encodeFlo, nil
	case ".png":
		return encodePicture, nil
	}
	return nil, fmt.Errorf("cannot write flow to %s: the name must end in .flo or .png", path)
}

func encodePicture(f Field) ([]byte, error) {
	var encoded bytes.Buffer
	err := png.Encode(&encoded, f.Picture(f.MaxLength()))
	return encoded.Bytes(), err
}
