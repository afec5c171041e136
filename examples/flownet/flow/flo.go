package flow

import (
	"encoding/binary"
	"math"
)

// A .flo file is little-endian: the magic, an int32 width and height, then float32 (u, v) pairs.
const (
	floMagic      = "PIEH"
	floHeaderSize = 12
	floPixelSize  = 8
)

func decodeFlo(data []byte) (Field, error) {
	if len(data) < floHeaderSize {
		return Field{}, errCutOff
	}
	width := int(int32(binary.LittleEndian.Uint32(data[4:])))
	height := int(int32(binary.LittleEndian.Uint32(data[8:])))
	raster := data[floHeaderSize:]
	if err := checkRaster(raster, width, height, floPixelSize); err != nil {
		return Field{}, err
	}
	f := NewField(width, height)
	for i := range width * height {
		pixel := raster[i*floPixelSize:]
		f.Set(i, math.Float32frombits(binary.LittleEndian.Uint32(pixel)), math.Float32frombits(binary.LittleEndian.Uint32(pixel[4:])))
	}
	return f, nil
}

func encodeFlo(f Field) []byte {
	area := f.Width * f.Height
	data := append(make([]byte, 0, floHeaderSize+area*floPixelSize), floMagic...)
	data = binary.LittleEndian.AppendUint32(data, uint32(f.Width))
	data = binary.LittleEndian.AppendUint32(data, uint32(f.Height))
	for i := range area {
		data = f.appendPixel(data, i)
	}
	return data
}

// appendPixel appends the i-th pixel's u and v as little-endian float32.
func (f Field) appendPixel(data []byte, i int) []byte {
	data = binary.LittleEndian.AppendUint32(data, math.Float32bits(f.UV[i]))
	return binary.LittleEndian.AppendUint32(data, math.Float32bits(f.UV[f.Width*f.Height+i]))
}
