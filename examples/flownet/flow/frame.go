package flow

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // Registers the format with image.Decode.
	_ "image/png"  // Likewise.
	"math"
)

// Frame is an RGB picture.
type Frame struct {
	Width, Height int
	// Pix holds the red, green and blue planes (3×Height×Width), in [0, 1].
	Pix []float32
}

// ReadFrame reads a PNG, JPEG or binary PPM or PGM file, whatever its extension. Alpha is ignored.
func ReadFrame(path string) (Frame, error) {
	return decodeFile(path, decodeFrame)
}

// ReadFrames reads two frames, which must have the same size.
func ReadFrames(path1, path2 string) (Frame, Frame, error) {
	frame1, err := ReadFrame(path1)
	if err != nil {
		return Frame{}, Frame{}, err
	}
	frame2, err := ReadFrame(path2)
	if err != nil {
		return Frame{}, Frame{}, err
	}
	if frame1.Width != frame2.Width || frame1.Height != frame2.Height {
		return Frame{}, Frame{}, fmt.Errorf("frames differ in size: %s is %dx%d and %s is %dx%d",
			path1, frame1.Width, frame1.Height, path2, frame2.Width, frame2.Height)
	}
	return frame1, frame2, nil
}

// Image returns the frame with 8 bits a channel, clamping values outside [0, 1].
func (f Frame) Image() image.Image {
	area := f.Width * f.Height
	return opaqueImage(f.Width, f.Height, func(i int) [3]float32 {
		return [3]float32{f.Pix[i], f.Pix[area+i], f.Pix[2*area+i]}
	})
}

// opaqueImage builds an 8-bit image from the RGB colour, in [0, 1], of each pixel in row order.
func opaqueImage(width, height int, colorAt func(i int) [3]float32) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		for c, value := range colorAt(i) {
			img.Pix[4*i+c] = uint8(min(max(value, 0), 1)*math.MaxUint8 + 0.5)
		}
		img.Pix[4*i+3] = math.MaxUint8
	}
	return img
}

func decodeFrame(data []byte) (Frame, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return Frame{}, errors.New("not a PNG, JPEG or binary PPM or PGM image")
	}
	if err != nil {
		return Frame{}, err
	}
	if err := checkSize(config.Width, config.Height); err != nil {
		return Frame{}, err
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return Frame{}, err
	}
	return frameOf(img), nil
}

func frameOf(img image.Image) Frame {
	bounds := img.Bounds()
	width, height := bounds.Dx(), bounds.Dy()
	pix := make([]float32, 3*width*height)
	for y := range height {
		for x := range width {
			for c, value := range straightRGB(img.At(bounds.Min.X+x, bounds.Min.Y+y)) {
				pix[(c*height+y)*width+x] = float32(value) / math.MaxUint16
			}
		}
	}
	return Frame{Width: width, Height: height, Pix: pix}
}

// straightRGB returns the 16-bit channels of c, not multiplied by its alpha.
func straightRGB(c color.Color) [3]uint32 {
	switch translucent := c.(type) {
	case color.NRGBA:
		translucent.A = math.MaxUint8
		c = translucent
	case color.NRGBA64:
		translucent.A = math.MaxUint16
		c = translucent
	}
	r, g, b, _ := c.RGBA()
	return [3]uint32{r, g, b}
}
