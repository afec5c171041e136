package flow

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// netpbmHeader is the four words that start a PGM, PPM or PFM file.
type netpbmHeader struct {
	magic         string
	width, height int
	scale         string
}

const maxNetpbmWord = 64

// readNetpbmHeader returns the header, whose size is in range, and what follows it.
func readNetpbmHeader(data []byte) (header netpbmHeader, raster []byte, err error) {
	var width, height string
	for _, word := range []*string{&header.magic, &width, &height, &header.scale} {
		if *word, data, err = cutNetpbmWord(data); err != nil {
			return header, nil, err
		}
	}
	if header.width, err = netpbmNumber(width); err != nil {
		return header, nil, err
	}
	if header.height, err = netpbmNumber(height); err != nil {
		return header, nil, err
	}
	return header, data, checkSize(header.width, header.height)
}

// cutNetpbmWord skips whitespace and comments, then cuts off a word and the one separator after it.
func cutNetpbmWord(data []byte) (string, []byte, error) {
	var word []byte
	inComment := false
	for i, b := range data {
		switch {
		case b == '#' || inComment && b != '\n' && b != '\r':
			inComment = true
		case len(word) > maxNetpbmWord:
			return "", nil, fmt.Errorf("bad word %.24q in the header", word)
		case strings.IndexByte(" \t\n\v\f\r", b) < 0:
			word = append(word, b)
		case len(word) > 0:
			return string(word), data[i+1:], nil
		default:
			inComment = false
		}
	}
	return "", nil, errCutOff
}

func netpbmNumber(word string) (int, error) {
	number, err := strconv.Atoi(word)
	if err != nil {
		return 0, fmt.Errorf("bad number %.24q in the header", word)
	}
	return number, nil
}

// decodeNetpbm reads a binary PGM or PPM file.
func decodeNetpbm(data []byte) (picture, error) {
	header, raster, err := readNetpbmHeader(data)
	if err != nil {
		return picture{}, err
	}
	channels := map[string]int{"P5": 1, "P6": 3}[header.magic]
	if channels == 0 {
		return picture{}, errNoImage
	}
	white, err := netpbmNumber(header.scale)
	if err != nil {
		return picture{}, err
	}
	if white < 1 || white > math.MaxUint16 {
		return picture{}, fmt.Errorf("maximum value %d is out of range (1 to 65535)", white)
	}
	layout := interleaving{channels: channels, sampleSize: 1, white: white}
	if white > math.MaxUint8 {
		layout.sampleSize = 2
	}
	size := header.width * header.height * channels * layout.sampleSize
	if len(raster) < size {
		return picture{}, errCutOff
	}
	if white != math.MaxUint8 && white != math.MaxUint16 {
		for i := 0; i < size; i += layout.sampleSize {
			if value := layout.sample(raster[i:]); value > white {
				return picture{}, fmt.Errorf("sample %d is above the header's maximum value %d", value, white)
			}
		}
	}
	return layout.picture(raster, header.width, header.height), nil
}
