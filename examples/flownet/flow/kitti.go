package flow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
)

// KITTI's flow is a 16-bit RGB PNG: red and green hold u and v in fixed point, and blue is 0 where they are unknown.
const kittiZero, kittiUnit = 1 << 15, 64

func decodeKITTI(data []byte) (Field, error) {
	img, err := pngCodec.decodeImage(data)
	if err != nil {
		return Field{}, err
	}
	var pix []byte
	switch img := img.(type) {
	case *image.RGBA64:
		pix = img.Pix
	case *image.NRGBA64:
		pix = img.Pix
	default:
		return Field{}, errors.New("flow in a PNG file has KITTI's three 16-bit channels, and this is an ordinary picture")
	}
	f := NewField(img.Bounds().Dx(), img.Bounds().Dy())
	motion := func(sample []byte) float32 { return (float32(binary.BigEndian.Uint16(sample)) - kittiZero) / kittiUnit }
	for i := range f.Width * f.Height {
		if pixel := pix[8*i:]; binary.BigEndian.Uint16(pixel[4:]) == 0 {
			f.Set(i, Unknown, Unknown)
		} else {
			f.Set(i, motion(pixel), motion(pixel[2:]))
		}
	}
	return f, nil
}

func encodeKITTI(f Field) ([]byte, error) {
	img := image.NewRGBA64(image.Rect(0, 0, f.Width, f.Height))
	for i := range f.Width * f.Height {
		x := i % f.Width
		y := i / f.Width
		pixel := color.RGBA64{A: math.MaxUint16}
		if u, v, known := f.At(i); known {
			red, green := math.Round(u*kittiUnit+kittiZero), math.Round(v*kittiUnit+kittiZero)
			if min(red, green) < 0 || max(red, green) > math.MaxUint16 {
				return nil, fmt.Errorf("the motion (%g, %g) at x=%d, y=%d is beyond the ±512 pixels of KITTI's format", u, v, x, y)
			}
			pixel.R, pixel.G, pixel.B = uint16(red), uint16(green), 1
		}
		img.SetRGBA64(x, y, pixel)
	}
	return encodePNG(img.Pix, f.Width, f.Height, 2)
}
