package flow

import (
	"bytes"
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

// ReadFrame reads a PNG, JPEG or binary PPM or PGM file, whatever its extension. Alpha is ignored.
func ReadFrame(path string) (Frame, error) {
	return decodeFile(path, decodeFrame)
}

// ReadFrames reads two frames side by side. They must have the same size.
func ReadFrames(path1, path2 string) (Frame, Frame, error) {
	var frame2 Frame
	var err2 error
	var second sync.WaitGroup
	second.Go(func() { frame2, err2 = ReadFrame(path2) })
	frame1, err := ReadFrame(path1)
	second.Wait()
	if err := cmp.Or(err, err2); err != nil {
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
	return paint(f.Width, f.Height, func(i int) color.RGBA { return rgb{f.Pix[i], f.Pix[area+i], f.Pix[2*area+i]}.rounded() })
}

func decodeFrame(data []byte) (Frame, error) {
	if bytes.HasPrefix(data, []byte("P5")) || bytes.HasPrefix(data, []byte("P6")) {
		return decodeNetpbm(data)
	}
	img, err := decodeImage(data)
	if err != nil {
		return Frame{}, err
	}
	return frameOf(img), nil
}
