package flow

import (
	"image"
	"image/color"
	"math"
	"runtime"
	"sync"
)

// rgb is a colour with channels from 0 to 1.
type rgb struct{ r, g, b float32 }

func (c rgb) lerp(to rgb, fraction float32) rgb {
	return rgb{c.r + fraction*(to.r-c.r), c.g + fraction*(to.g-c.g), c.b + fraction*(to.b-c.b)}
}

// rounded clamps channels that are out of range.
func (c rgb) rounded() color.RGBA {
	level := func(value float32) uint8 { return uint8(min(max(int(value*math.MaxUint8+0.5), 0), math.MaxUint8)) }
	return color.RGBA{level(c.r), level(c.g), level(c.b), math.MaxUint8}
}

// paint builds an image, on all cores, from the colour of each pixel in row order.
func paint(width, height int, colourAt func(i int) color.RGBA) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	area := width * height
	parts := runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for part := range parts {
		group.Go(func() {
			for i, end := area*part/parts, area*(part+1)/parts; i < end; i++ {
				c := colourAt(i)
				pixel := img.Pix[4*i:][:4]
				pixel[0], pixel[1], pixel[2], pixel[3] = c.R, c.G, c.B, c.A
			}
		})
	}
	group.Wait()
	return img
}

var black = rgb{}.rounded()

// wheel holds the hues of the Middlebury colour wheel, clockwise from motion to the right.
var wheel = func() (hues []rgb) {
	corners := []struct {
		rgb
		stepsToNext int
	}{{rgb{1, 0, 0}, 15}, {rgb{1, 1, 0}, 6}, {rgb{0, 1, 0}, 4}, {rgb{0, 1, 1}, 11}, {rgb{0, 0, 1}, 13}, {rgb{1, 0, 1}, 6}}
	for i, corner := range corners {
		for step := range corner.stepsToNext {
			hues = append(hues, corner.lerp(corners[(i+1)%len(corners)].rgb, float32(step)/float32(corner.stepsToNext)))
		}
	}
	return hues
}()

func hue(u, v float64) rgb {
	place := (math.Atan2(-v, -u)/math.Pi + 1) / 2 * float64(len(wheel)-1)
	index := min(int(place), len(wheel)-2)
	return wheel[index].lerp(wheel[index+1], float32(place)-float32(index))
}

// Picture draws the field with the Middlebury colour wheel. Hue gives the direction; saturation
// gives the length, from white at rest to full at maxLength. Longer vectors are darkened and
// unknown pixels are black.
func (f Field) Picture(maxLength float32) *image.RGBA {
	white := rgb{1, 1, 1}
	return paint(f.Width, f.Height, func(i int) color.RGBA {
		u, v, known := f.At(i)
		speed := float32(length(u, v))
		switch {
		case !known:
			return black
		case speed == 0:
			return white.rounded()
		case speed <= maxLength:
			return white.lerp(hue(u, v), speed/maxLength).rounded()
		}
		return rgb{}.lerp(hue(u, v), 0.75).rounded()
	})
}

// ErrorColours are the colours of [ErrorPicture], each for errors of up to so many pixels.
var ErrorColours = []struct {
	UpTo float64
	color.RGBA
}{
	{0.25, color.RGBA{33, 64, 140, 255}},
	{0.5, color.RGBA{77, 133, 194, 255}},
	{1, color.RGBA{168, 209, 230, 255}},
	{3, color.RGBA{252, 230, 153, 255}},
	{5, color.RGBA{250, 163, 89, 255}},
	{10, color.RGBA{222, 71, 46, 255}},
	{math.Inf(1), color.RGBA{140, 5, 33, 255}},
}

// ErrorPicture draws the end-point error between two fields of one size, in black where either is unknown.
func ErrorPicture(predicted, truth Field) *image.RGBA {
	return paint(truth.Width, truth.Height, func(i int) color.RGBA {
		u, v, finite := predicted.At(i)
		trueU, trueV, known := truth.At(i)
		distance := length(u-trueU, v-trueV)
		for _, band := range ErrorColours {
			if finite && known && distance <= band.UpTo {
				return band.RGBA
			}
		}
		return black
	})
}
