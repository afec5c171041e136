package augment

import (
	"math"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// affine maps points. Pixels' centres are at whole coordinates.
type affine struct{ xx, xy, x0, yx, yy, y0 float64 }

func shift(x, y float64) affine { return affine{1, 0, x, 0, 1, y} }
func scale(x, y float64) affine { return affine{xx: x, yy: y} }

func rotation(angle float64) affine {
	sin, cos := math.Sincos(angle)
	return affine{xx: cos, xy: -sin, yx: sin, yy: cos}
}

func (a affine) apply(x, y float64) (float64, float64) {
	return a.xx*x + a.xy*y + a.x0, a.yx*x + a.yy*y + a.y0
}

func (a affine) then(b affine) affine {
	x0, y0 := b.apply(a.x0, a.y0)
	return affine{b.xx*a.xx + b.xy*a.yx, b.xx*a.xy + b.xy*a.yy, x0, b.yx*a.xx + b.yy*a.yx, b.yx*a.xy + b.yy*a.yy, y0}
}

func (a affine) inverse() affine {
	det := a.xx*a.yy - a.xy*a.yx
	return shift(-a.x0, -a.y0).then(affine{xx: a.yy / det, xy: -a.xy / det, yx: -a.yx / det, yy: a.xx / det})
}

// tap is a pixel's index, and its weight in a bilinear sample.
type tap struct {
	at     int
	weight float64
}

// tapsAt moves a point that is outside the picture to its edge.
func tapsAt(x, y float64, width, height int) [4]tap {
	left, across := math.Modf(min(max(x, 0), float64(width-1)))
	top, down := math.Modf(min(max(y, 0), float64(height-1)))
	x0, x1 := int(left), min(int(left)+1, width-1)
	y0, y1 := int(top)*width, min(int(top)+1, height-1)*width
	return [4]tap{{y0 + x0, (1 - across) * (1 - down)}, {y0 + x1, across * (1 - down)}, {y1 + x0, (1 - across) * down}, {y1 + x1, across * down}}
}

func resampleFrame(f flow.Frame, width, height int, view affine) flow.Frame {
	seen := flow.NewFrame(width, height)
	for i := range width * height {
		x, y := view.apply(float64(i%width), float64(i/width))
		for _, t := range tapsAt(x, y, f.Width, f.Height) {
			for c := range 3 {
				seen.Pix[c*width*height+i] += float32(t.weight) * f.Pix[c*f.Width*f.Height+t.at]
			}
		}
	}
	return seen
}

// resampleField follows each pixel into the first frame, along the flow, and back out through the second frame's view.
func resampleField(f flow.Field, width, height int, first, second affine) (seen flow.Field, anyKnown bool) {
	seen = flow.NewField(width, height)
	back := second.inverse()
	for i := range width * height {
		column, row := float64(i%width), float64(i/width)
		x, y := first.apply(column, row)
		u, v, known := motionAt(f, x, y)
		if !known {
			seen.Set(i, flow.Unknown, flow.Unknown)
			continue
		}
		x, y = back.apply(x+u, y+v)
		seen.Set(i, float32(x-column), float32(y-row))
		anyKnown = true
	}
	return seen, anyKnown
}

// edgeJump is the difference, in pixels, beyond which neighbours belong to different objects.
const edgeJump = 2

// motionAt is known where the nearest pixel's is. It blends that with the
// neighbours that are known and on the same object, so no motion is made up.
func motionAt(f flow.Field, x, y float64) (u, v float64, known bool) {
	column, row := int(math.Floor(x+0.5)), int(math.Floor(y+0.5))
	if column < 0 || column >= f.Width || row < 0 || row >= f.Height {
		return 0, 0, false
	}
	nearU, nearV, known := f.At(row*f.Width + column)
	total := 0.0
	for _, t := range tapsAt(x, y, f.Width, f.Height) {
		if tapU, tapV, ok := f.At(t.at); ok && max(math.Abs(tapU-nearU), math.Abs(tapV-nearV)) <= edgeJump {
			u += t.weight * tapU
			v += t.weight * tapV
			total += t.weight
		}
	}
	return u / total, v / total, known
}
