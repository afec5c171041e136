package flow

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/eddy/eddy/internal/atomicfile"
)

// Format is a way to write a field.
type Format string

// The formats.
const (
	Flo    Format = "flo"   // Middlebury's
	PFM    Format = "pfm"   // FlyingThings3D's
	KITTI  Format = "kitti" // a 16-bit PNG, in steps of 1/64 up to ±512 pixels
	Colour Format = "png"   // a [Field.Picture] scaled to the longest vector, which cannot be read back
)

func (format Format) encode(f Field) ([]byte, error) {
	if checkSize(f.Width, f.Height) != nil || len(f.UV) != 2*f.Width*f.Height {
		return nil, fmt.Errorf("%d values are no %dx%d field", len(f.UV), f.Width, f.Height)
	}
	switch format {
	case Flo:
		return encodeFlo(f), nil
	case PFM:
		return encodePFM(f), nil
	case KITTI:
		return encodeKITTI(f)
	case Colour:
		return encodePNG(f.Picture(f.MaxLength()).Pix, f.Width, f.Height, 1)
	}
	return nil, fmt.Errorf("there is no format %q", format)
}

// Extension is how the names of a format's files end, dot included.
func (format Format) Extension() string {
	if format == KITTI {
		format = Colour
	}
	return "." + string(format)
}

// FormatOf returns the format that path's extension names, in either case. For .png that is [Colour].
func FormatOf(path string) (Format, error) {
	for _, format := range []Format{Flo, PFM, Colour} {
		if strings.EqualFold(filepath.Ext(path), format.Extension()) {
			return format, nil
		}
	}
	return "", fmt.Errorf("cannot write flow to %s: the name must end in .flo, .pfm or .png", path)
}

// Write writes a field. A file that is there is replaced atomically.
func (format Format) Write(path string, f Field) error {
	data, err := format.encode(f)
	if err == nil {
		err = atomicfile.WriteFile(path, data)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// WriteField writes a field in the [FormatOf] its path.
func WriteField(path string, f Field) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	return format.Write(path, f)
}

// ReadField reads a .flo, PFM or KITTI PNG file, whatever its extension.
func ReadField(path string) (Field, error) {
	return decodeFile(path, decodeField)
}

func decodeField(data []byte) (Field, error) {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	switch {
	case starts(floMagic):
		return decodeFlo(data)
	case starts("PF"), starts("Pf"):
		return decodePFM(data)
	case starts(pngMagic):
		return decodeKITTI(data)
	}
	return Field{}, errors.New("not a .flo, PFM or KITTI PNG file")
}
