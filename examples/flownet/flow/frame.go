package flow

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"sync"
)

// Frame is an RGB picture.
type Frame struct {
	Width, Height int
	// Pix holds the red, green and blue planes (3×Height×Width), in [0, 1].
	Pix []float32
}

// NewFrame returns a black frame.
func NewFrame(width, height int) Frame {
	return Frame{Width: width, Height: height, Pix: make([]float32, 3*width*height)}
}

func (f Frame) plane(channel int) []float32 {
	area := f.Width * f.Height
	return f.Pix[channel*area:][:area]
}

// ReadFrame reads a PNG, JPEG, TIFF, BMP, WebP, GIF or binary PPM or PGM file, whatever its extension.
// As in a viewer, its EXIF orientation is applied, and transparent pixels show a grey backdrop.
// Use [ReadFrames] for the two frames of a pair.
func ReadFrame(path string) (Frame, error) {
	p, err := decodeFile(path, decodePicture)
	return p.Frame, err
}

// ReadFrames reads the two frames of a pair, which must have the same size. If they have more than
// 8 bits and use less than half of their range, the part that they use is stretched over [0, 1].
func ReadFrames(path1, path2 string) (Frame, Frame, error) {
	var second picture
	var err2 error
	var reading sync.WaitGroup
	reading.Go(func() { second, err2 = decodeFile(path2, decodePicture) })
	first, err := decodeFile(path1, decodePicture)
	reading.Wait()
	if err := cmp.Or(err, err2); err != nil {
		return Frame{}, Frame{}, err
	}
	if first.Width != second.Width || first.Height != second.Height {
		return Frame{}, Frame{}, fmt.Errorf("frames differ in size: %s is %dx%d and %s is %dx%d",
			path1, first.Width, first.Height, path2, second.Width, second.Height)
	}
	stretchContrast(first, second)
	return first.Frame, second.Frame, nil
}

// Image returns the frame with 8 bits a channel, clamping values outside [0, 1].
func (f Frame) Image() image.Image {
	area := f.Width * f.Height
	return paint(f.Width, f.Height, func(i int) color.RGBA { return rgb{f.Pix[i], f.Pix[area+i], f.Pix[2*area+i]}.rounded() })
}
