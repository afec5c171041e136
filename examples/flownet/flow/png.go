package flow

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

// encodePNG writes RGBA pixels, with samples of 1 or 2 bytes, as RGB. It predicts each row from the one above.
// Package png tries five filters on every row, which takes three times as long and gains little on flow.
func encodePNG(pix []byte, width, height, sampleSize int) ([]byte, error) {
	const filterUp, colourTypeRGB = 2, 2
	var raster bytes.Buffer
	deflate, err := zlib.NewWriterLevel(&raster, zlib.BestSpeed)
	above, filtered := make([]byte, 4*sampleSize*width), append([]byte{filterUp}, make([]byte, 3*sampleSize*width)...)
	for y := 0; y < height && err == nil; y++ {
		row, to := pix[y*len(above):][:len(above)], filtered[1:]
		for from := 0; from < len(row); from, to = from+4*sampleSize, to[3*sampleSize:] {
			for i := range 3 * sampleSize {
				to[i] = row[from+i] - above[from+i]
			}
		}
		_, err = deflate.Write(filtered)
		above = row
	}
	if err == nil {
		err = deflate.Close()
	}
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("IHDR"), uint32(width)), uint32(height))
	data := []byte(pngMagic)
	for _, chunk := range [][]byte{append(header, byte(8*sampleSize), colourTypeRGB, 0, 0, 0), slices.Concat([]byte("IDAT"), raster.Bytes()), []byte("IEND")} {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(chunk)-4)), chunk...)
		data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(chunk))
	}
	return data, err
}
