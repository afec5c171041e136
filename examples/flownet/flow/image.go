package flow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg" // Registers the format with image.Decode.
	_ "image/png"  // Likewise.
	"math"
)

var errNoImage = errors.New("not a PNG, JPEG or binary PPM or PGM image")

// maxPixelsPerByte is what the densest file reaches: a 1-bit PNG, deflated 1,032 times.
const maxPixelsPerByte = 8 * 1032

// decodeImage reads a PNG or JPEG file. The decoders allocate what a header promises, so that is checked first.
func decodeImage(data []byte) (image.Image, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, errNoImage
	}
	if err != nil {
		return nil, err
	}
	if err := checkSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	if config.Width*config.Height > len(data)*maxPixelsPerByte {
		return nil, errCutOff
	}
	source := bytes.NewReader(data)
	img, _, err := image.Decode(source)
	if err != nil && source.Len() == 0 && !hasImageEnd(data) {
		return nil, errCutOff // the decoders have many words for this
	}
	return img, err
}

func hasImageEnd(data []byte) bool {
	return bytes.HasSuffix(data, []byte("IEND\xae\x42\x60\x82")) || bytes.HasSuffix(data, []byte("\xff\xd9"))
}

// frameOf converts a decoded image. Colours are taken as stored, not multiplied by their alpha.
func frameOf(img image.Image) Frame {
	width, height := img.Bounds().Dx(), img.Bounds().Dy()
	narrow, wide := interleaving{4, 1, math.MaxUint8}, interleaving{4, 2, math.MaxUint16}
	switch img := img.(type) {
	case *image.NRGBA:
		return narrow.frame(img.Pix, width, height)
	case *image.NRGBA64:
		return wide.frame(img.Pix, width, height)
	case *image.RGBA64:
		return wide.frame(img.Pix, width, height)
	case *image.Gray16:
		return interleaving{1, 2, math.MaxUint16}.frame(img.Pix, width, height)
	case *image.RGBA:
		if img.Stride == 4*width {
			return narrow.frame(img.Pix, width, height)
		}
	case *image.Paletted:
		for i, entry := range img.Palette {
			if c, ok := entry.(color.NRGBA); ok {
				img.Palette[i] = color.RGBA{c.R, c.G, c.B, math.MaxUint8}
			}
		}
	}
	plain := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(plain, plain.Rect, img, img.Bounds().Min, draw.Src)
	return narrow.frame(plain.Pix, width, height)
}

// interleaving describes rows without gaps of grey, RGB or RGBA pixels.
type interleaving struct {
	channels   int
	sampleSize int // 1, or 2 for big-endian 16 bits
	white      int
}

func (l interleaving) sample(data []byte) int {
	if l.sampleSize == 1 {
		return int(data[0])
	}
	return int(binary.BigEndian.Uint16(data))
}

func (l interleaving) frame(raster []byte, width, height int) Frame {
	f, area, white := NewFrame(width, height), width*height, float32(l.white)
	for c := range 3 {
		plane, first, step := f.Pix[c*area:][:area], c%l.channels*l.sampleSize, l.channels*l.sampleSize
		for i := range plane {
			plane[i] = float32(l.sample(raster[first+i*step:])) / white
		}
	}
	return f
}
