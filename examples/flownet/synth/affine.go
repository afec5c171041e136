package synth

import "math"

// point is a position or a vector. Pixel centres have whole coordinates.
type point struct{ x, y float64 }

func polar(length, angle float64) point {
	sin, cos := math.Sincos(angle)
	return point{length * cos, length * sin}
}

func (p point) plus(q point) point { return point{p.x + q.x, p.y + q.y} }

func (p point) minus(q point) point { return point{p.x - q.x, p.y - q.y} }

func (p point) times(factor float64) point { return point{p.x * factor, p.y * factor} }

// affine maps (x, y) to (xx·x + xy·y + x0, yx·x + yy·y + y0).
type affine struct{ xx, xy, x0, yx, yy, y0 float64 }

func translation(by point) affine { return affine{xx: 1, x0: by.x, yy: 1, y0: by.y} }

func scaling(x, y float64) affine { return affine{xx: x, yy: y} }

func rotation(angle float64) affine {
	sin, cos := math.Sincos(angle)
	return affine{xx: cos, xy: -sin, yx: sin, yy: cos}
}

func (a affine) apply(p point) point {
	return point{a.xx*p.x + a.xy*p.y + a.x0, a.yx*p.x + a.yy*p.y + a.y0}
}

// then returns the map that applies a and then b.
func (a affine) then(b affine) affine {
	origin := b.apply(point{a.x0, a.y0})
	return affine{
		b.xx*a.xx + b.xy*a.yx, b.xx*a.xy + b.xy*a.yy, origin.x,
		b.yx*a.xx + b.yy*a.yx, b.yx*a.xy + b.yy*a.yy, origin.y,
	}
}

// halfway moves each point half as far.
func (a affine) halfway() affine {
	return affine{(a.xx + 1) / 2, a.xy / 2, a.x0 / 2, a.yx / 2, (a.yy + 1) / 2, a.y0 / 2}
}

func (a affine) inverse() affine {
	det := a.xx*a.yy - a.xy*a.yx
	linear := affine{xx: a.yy / det, xy: -a.xy / det, yx: -a.yx / det, yy: a.xx / det}
	return translation(point{-a.x0, -a.y0}).then(linear)
}
