package flow

import (
	"image"
	"math"
)

// wheel holds the hues of the Middlebury colour wheel, clockwise from motion to the right.
var wheel = func() (hues [][3]float64) {
	corners := []struct {
		rgb         [3]float64
		stepsToNext int
	}{
		{[3]float64{1, 0, 0}, 15},
		{[3]float64{1, 1, 0}, 6},
		{[3]float64{0, 1, 0}, 4},
		{[3]float64{0, 1, 1}, 11},
		{[3]float64{0, 0, 1}, 13},
		{[3]float64{1, 0, 1}, 6},
	}
	for i, corner := range corners {
		next := corners[(i+1)%len(corners)]
		for step := range corner.stepsToNext {
			hues = append(hues, blend(corner.rgb, next.rgb, float64(step)/float64(corner.stepsToNext)))
		}
	}
	return hues
}()

// Picture draws the field with the Middlebury colour wheel. Hue gives the direction; saturation
// gives the length, from white at rest to full at maxLength. Longer vectors are darkened and
// unknown pixels are black.
func (f Field) Picture(maxLength float32) image.Image {
	return opaqueImage(f.Width, f.Height, func(i int) [3]float32 {
		u, v, known := f.At(i)
		if !known {
			return [3]float32{}
		}
		var rgb [3]float64
		switch speed := float32(length(u, v)); {
		case speed == 0:
			rgb = [3]float64{1, 1, 1}
		case speed <= maxLength:
			rgb = blend([3]float64{1, 1, 1}, hue(u, v), float64(speed/maxLength))
		default:
			rgb = blend([3]float64{}, hue(u, v), 0.75)
		}
		return [3]float32{float32(rgb[0]), float32(rgb[1]), float32(rgb[2])}
	})
}

func hue(u, v float64) [3]float64 {
	turn := (math.Atan2(-v, -u)/math.Pi + 1) / 2
	index, fraction := math.Modf(turn * float64(len(wheel)-1))
	return blend(wheel[int(index)], wheel[(int(index)+1)%len(wheel)], fraction)
}

func blend(from, to [3]float64, fraction float64) [3]float64 {
	for c := range from {
		from[c] += fraction * (to[c] - from[c])
	}
	return from
}

// ErrorColours are the colours of [ErrorPicture], each for errors of up to so many pixels.
var ErrorColours = []struct {
	UpTo float64
	RGB  [3]float32
}{
	{0.25, [3]float32{0.13, 0.25, 0.55}},
	{0.5, [3]float32{0.3, 0.52, 0.76}},
	{1, [3]float32{0.66, 0.82, 0.9}},
	{3, [3]float32{0.99, 0.9, 0.6}},
	{5, [3]float32{0.98, 0.64, 0.35}},
	{10, [3]float32{0.87, 0.28, 0.18}},
	{math.Inf(1), [3]float32{0.55, 0.02, 0.13}},
}

// ErrorPicture draws the end-point error between two fields of one size, in black where either is unknown.
func ErrorPicture(predicted, truth Field) image.Image {
	return opaqueImage(truth.Width, truth.Height, func(i int) [3]float32 {
		u, v, finite := predicted.At(i)
		trueU, trueV, known := truth.At(i)
		miss := length(u-trueU, v-trueV)
		for _, band := range ErrorColours {
			if finite && known && miss <= band.UpTo {
				return band.RGB
			}
		}
		return [3]float32{}
	})
}
