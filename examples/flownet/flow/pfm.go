package flow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A PFM file of flow has a Netpbm header, whose last word is negative if the file is little-endian.
// Then come float32 triples (u, v, unused), bottom row first.
const pfmPixelSize = 12

func decodePFM(data []byte) (Field, error) {
	header, raster, err := readNetpbmHeader(data)
	if err != nil {
		return Field{}, err
	}
	if header.magic != "PF" {
		return Field{}, errors.New("a PFM file of flow starts with PF and has three channels; Pf has one, as a disparity does")
	}
	scale, err := strconv.ParseFloat(header.scale, 64)
	if err != nil || scale == 0 || math.IsNaN(scale) || math.IsInf(scale, 0) {
		return Field{}, fmt.Errorf("bad scale %.24q in the header", header.scale)
	}
	var order binary.ByteOrder = binary.BigEndian
	if scale < 0 {
		order = binary.LittleEndian
	}
	if err := checkRaster(raster, header.width, header.height, pfmPixelSize); err != nil {
		return Field{}, err
	}
	f := NewField(header.width, header.height)
	for y := f.Height - 1; y >= 0; y-- {
		for x := range f.Width {
			f.Set(y*f.Width+x, math.Float32frombits(order.Uint32(raster)), math.Float32frombits(order.Uint32(raster[4:])))
			raster = raster[pfmPixelSize:]
		}
	}
	return f, nil
}

func encodePFM(f Field) []byte {
	data := fmt.Appendf(make([]byte, 0, 32+f.Width*f.Height*pfmPixelSize), "PF\n%d %d\n-1.0\n", f.Width, f.Height)
	for y := f.Height - 1; y >= 0; y-- {
		for x := range f.Width {
			data = append(f.appendPixel(data, y*f.Width+x), 0, 0, 0, 0)
		}
	}
	return data
}
