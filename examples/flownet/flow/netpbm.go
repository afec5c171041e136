package flow

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"
)

func init() {
	image.RegisterFormat("pgm", "P5", decodeNetpbm, decodeNetpbmConfig)
	image.RegisterFormat("ppm", "P6", decodeNetpbm, decodeNetpbmConfig)
}

// netpbmHeader describes a binary PGM (one channel) or PPM (three channels) file.
type netpbmHeader struct {
	channels, width, height, maxValue int
}

func decodeNetpbmConfig(r io.Reader) (image.Config, error) {
	header, err := readNetpbmHeader(bufio.NewReader(r))
	return image.Config{ColorModel: color.RGBA64Model, Width: header.width, Height: header.height}, err
}

func decodeNetpbm(r io.Reader) (image.Image, error) {
	buffered := bufio.NewReader(r)
	header, err := readNetpbmHeader(buffered)
	if err != nil {
		return nil, err
	}
	sampleSize := 1
	if header.maxValue > math.MaxUint8 {
		sampleSize = 2
	}
	pixelSize := header.channels * sampleSize
	size := header.width * header.height * pixelSize
	// ReadAll grows with the bytes that are there, not with what the header promises.
	raster, err := io.ReadAll(io.LimitReader(buffered, int64(size)))
	if err != nil {
		return nil, err
	}
	if len(raster) < size {
		return nil, io.ErrUnexpectedEOF
	}

	img := image.NewRGBA64(image.Rect(0, 0, header.width, header.height))
	for i := range header.width * header.height {
		var rgb [3]uint16
		for c := range rgb {
			sample := raster[i*pixelSize+c%header.channels*sampleSize:]
			value := uint32(sample[0])
			if sampleSize == 2 {
				value = uint32(binary.BigEndian.Uint16(sample))
			}
			if value > uint32(header.maxValue) {
				return nil, fmt.Errorf("sample %d is above the header's maximum value %d", value, header.maxValue)
			}
			rgb[c] = uint16(value * math.MaxUint16 / uint32(header.maxValue))
		}
		img.SetRGBA64(i%header.width, i/header.width, color.RGBA64{R: rgb[0], G: rgb[1], B: rgb[2], A: math.MaxUint16})
	}
	return img, nil
}

func readNetpbmHeader(r *bufio.Reader) (netpbmHeader, error) {
	magic, err := readNetpbmWord(r)
	if err != nil {
		return netpbmHeader{}, err
	}
	header := netpbmHeader{channels: map[string]int{"P5": 1, "P6": 3}[magic]}
	if header.channels == 0 {
		return netpbmHeader{}, image.ErrFormat
	}
	for _, number := range []*int{&header.width, &header.height, &header.maxValue} {
		word, err := readNetpbmWord(r)
		if err != nil {
			return netpbmHeader{}, err
		}
		if *number, err = strconv.Atoi(word); err != nil {
			return netpbmHeader{}, fmt.Errorf("bad number %.24q in the header", word)
		}
	}
	if header.maxValue < 1 || header.maxValue > math.MaxUint16 {
		return netpbmHeader{}, fmt.Errorf("maximum value %d is out of range (1 to 65535)", header.maxValue)
	}
	return header, checkSize(header.width, header.height)
}

// readNetpbmWord skips whitespace and comments, then reads a word and the one separator after it.
func readNetpbmWord(r *bufio.Reader) (string, error) {
	var word []byte
	inComment := false
	for {
		b, err := r.ReadByte()
		switch {
		case err != nil:
			return "", err
		case b == '#' || inComment && b != '\n' && b != '\r':
			inComment = true
		case !strings.ContainsRune(" \t\n\v\f\r", rune(b)):
			word = append(word, b)
		case len(word) > 0:
			return string(word), nil
		default:
			inComment = false
		}
	}
}
