package flow

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"

	"github.com/eddy/eddy/examples/flownet/internal/output"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

// encodePNG writes RGBA pixels, with samples of 1 or 2 bytes, as an RGB file that is marked as flownet's own.
func encodePNG(pix []byte, width, height, sampleSize int) ([]byte, error) {
	const colourTypeRGB = 2
	raster, err := deflateRows(pix, width, height, sampleSize)
	if err != nil {
		return nil, err
	}
	header := binary.BigEndian.AppendUint32(nil, uint32(width))
	header = binary.BigEndian.AppendUint32(header, uint32(height))
	header = append(header, byte(8*sampleSize), colourTypeRGB, 0, 0, 0)
	file := output.MarkPNG(output.AppendChunk([]byte(pngMagic), "IHDR", header))
	file = output.AppendChunk(file, "IDAT", raster)
	return output.AppendChunk(file, "IEND", nil), nil
}

// deflateRows drops the alpha channel, and compresses each row's difference from the one above.
// Package png tries five filters on every row, which takes three times as long and gains little on flow.
func deflateRows(pix []byte, width, height, sampleSize int) ([]byte, error) {
	const filterUp = 2
	var raster bytes.Buffer
	deflate, err := zlib.NewWriterLevel(&raster, zlib.BestSpeed)
	if err != nil {
		return nil, err
	}
	rgbaSize, rgbSize := 4*sampleSize, 3*sampleSize
	above := make([]byte, width*rgbaSize)
	filtered := make([]byte, 1+width*rgbSize)
	filtered[0] = filterUp
	for y := range height {
		row := pix[y*len(above):][:len(above)]
		for x := range width {
			from, to := x*rgbaSize, 1+x*rgbSize
			for i := range rgbSize {
				filtered[to+i] = row[from+i] - above[from+i]
			}
		}
		if _, err := deflate.Write(filtered); err != nil {
			return nil, err
		}
		above = row
	}
	err = deflate.Close()
	return raster.Bytes(), err
}
