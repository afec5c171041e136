package flow

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// A .flo file is little-endian: the magic, an int32 width and height, then float32 (u, v) pairs.
const (
	floMagic      = "PIEH"
	floHeaderSize = 12
	floPixelSize  = 8
)

// ReadField reads a Middlebury .flo file.
func ReadField(path string) (Field, error) {
	return decodeFile(path, decodeFlo)
}

func decodeFlo(data []byte) (Field, error) {
	if !bytes.HasPrefix(data, []byte(floMagic)) {
		return Field{}, fmt.Errorf("not a .flo file: it does not start with %q", floMagic)
	}
	if len(data) < floHeaderSize {
		return Field{}, errCutOff
	}
	width := int(int32(binary.LittleEndian.Uint32(data[4:])))
	height := int(int32(binary.LittleEndian.Uint32(data[8:])))
	if err := checkSize(width, height); err != nil {
		return Field{}, err
	}
	area, pixels := width*height, data[floHeaderSize:]
	switch extra := len(pixels) - area*floPixelSize; {
	case extra < 0:
		return Field{}, errCutOff
	case extra > 0:
		return Field{}, fmt.Errorf("the file is too long for its %dx%d field", width, height)
	}
	uv := make([]float32, 2*area)
	for i := range area {
		pixel := pixels[i*floPixelSize:]
		uv[i] = math.Float32frombits(binary.LittleEndian.Uint32(pixel))
		uv[area+i] = math.Float32frombits(binary.LittleEndian.Uint32(pixel[4:]))
	}
	return Field{Width: width, Height: height, UV: uv}, nil
}

func encodeFlo(f Field) ([]byte, error) {
	area := f.Width * f.Height
	data := append(make([]byte, 0, floHeaderSize+area*floPixelSize), floMagic...)
	data = binary.LittleEndian.AppendUint32(data, uint32(f.Width))
	data = binary.LittleEndian.AppendUint32(data, uint32(f.Height))
	for i := range area {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(f.UV[i]))
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(f.UV[area+i]))
	}
	return data, nil
}
