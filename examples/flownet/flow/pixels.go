package flow

import (
	"encoding/binary"
	"image"
	"image/draw"
	"math"
)

// backdrop is the grey behind transparent pixels. Both black and white shapes show against it.
const backdrop = 0.5

// picture is a frame as its file holds it.
type picture struct {
	Frame
	white int // the largest value that the file's samples can have
}

// pictureOf converts a decoded image.
func pictureOf(img image.Image) picture {
	width, height := img.Bounds().Dx(), img.Bounds().Dy()
	narrow := interleaving{channels: 4, sampleSize: 1, white: math.MaxUint8}
	wide := interleaving{channels: 4, sampleSize: 2, white: math.MaxUint16}
	switch img := img.(type) {
	case *image.Gray16:
		wide.channels = 1
		return wide.picture(img.Pix, width, height)
	case *image.NRGBA64:
		return wide.picture(img.Pix, width, height)
	case *image.RGBA64:
		wide.premultiplied = true
		return wide.picture(img.Pix, width, height)
	case *image.NRGBA:
		return narrow.picture(img.Pix, width, height)
	}
	rgba, ok := img.(*image.RGBA)
	if !ok || rgba.Stride != 4*width {
		rgba = image.NewRGBA(image.Rect(0, 0, width, height))
		draw.Draw(rgba, rgba.Rect, img, img.Bounds().Min, draw.Src)
	}
	narrow.premultiplied = true
	return narrow.picture(rgba.Pix, width, height)
}

// expandVideoRange converts a lossy WebP image from the range of BT.601 video,
// in which it is coded, to the full range that package image takes it to have.
func expandVideoRange(img image.Image) {
	if withAlpha, ok := img.(*image.NYCbCrA); ok {
		img = &withAlpha.YCbCr
	}
	lossy, ok := img.(*image.YCbCr)
	if !ok {
		return
	}
	expand := func(plane []byte, from, to, span float64) {
		var table [256]byte
		for i := range table {
			table[i] = byte(min(max(math.Round((float64(i)-from)*255/span+to), 0), 255))
		}
		for i, value := range plane {
			plane[i] = table[value]
		}
	}
	expand(lossy.Y, 16, 0, 219)
	expand(lossy.Cb, 128, 128, 224)
	expand(lossy.Cr, 128, 128, 224)
}

// interleaving describes grey, RGB or RGBA pixels, in rows without gaps.
type interleaving struct {
	channels      int
	sampleSize    int // 1, or 2 for big-endian 16 bits
	white         int
	premultiplied bool // the colours have been multiplied by their alpha
}

func (l interleaving) sample(data []byte) int {
	if l.sampleSize == 1 {
		return int(data[0])
	}
	return int(binary.BigEndian.Uint16(data))
}

func (l interleaving) picture(raster []byte, width, height int) picture {
	f := NewFrame(width, height)
	white := float32(l.white)
	step := l.channels * l.sampleSize
	for c := range 3 {
		plane := f.plane(c)
		first := c % l.channels * l.sampleSize
		for i := range plane {
			plane[i] = float32(l.sample(raster[first+i*step:])) / white
		}
	}
	if l.channels == 4 {
		l.composite(f, raster)
	}
	return picture{f, l.white}
}

// composite lays the frame over the backdrop. An alpha channel that is 0
// everywhere is ignored, because many programs leave an unused one so.
func (l interleaving) composite(f Frame, raster []byte) {
	area := f.Width * f.Height
	alphaAt := func(i int) int { return l.sample(raster[(4*i+3)*l.sampleSize:]) }
	unused := true
	for i := 0; i < area && unused; i++ {
		unused = alphaAt(i) == 0
	}
	if unused {
		return
	}
	for i := range area {
		if alphaAt(i) == l.white {
			continue
		}
		alpha := float32(alphaAt(i)) / float32(l.white)
		for at := i; at < len(f.Pix); at += area {
			if !l.premultiplied {
				f.Pix[at] *= alpha
			}
			f.Pix[at] = min(f.Pix[at]+backdrop*(1-alpha), 1)
		}
	}
}
