package synth

import "github.com/eddy/eddy/examples/flownet/flow"

// scanline is one row of a frame, composited front to back so that hidden pixels cost nothing.
type scanline struct {
	y                      float64
	red, green, blue, u, v []float32
	// coverage is that of the layer being drawn, and 0 between layers.
	coverage []float32
	// unfilled is the share of each pixel that the layers so far have left.
	unfilled []float32
}

// render draws the scene. Each pixel has the motion of the layer with which it becomes half filled.
func (s scene) render(width, height int) (flow.Frame, flow.Field) {
	area := width * height
	pix, uv := make([]float32, 3*area), make([]float32, 2*area)
	line := scanline{coverage: make([]float32, width), unfilled: make([]float32, width)}
	for y := range height {
		start := y * width
		line.y = float64(y)
		line.u = uv[start:]
		line.v = uv[area+start:]
		line.red, line.green, line.blue = pix[start:], pix[area+start:], pix[2*area+start:]
		setToOne(line.unfilled)
		for i := range s {
			line.draw(&s[i], line.cover(s[i].shape))
		}
	}
	return flow.Frame{Width: width, Height: height, Pix: pix}, flow.Field{Width: width, Height: height, UV: uv}
}

// cover sets the coverage to that of shape, and returns a span outside which it is 0.
func (s *scanline) cover(shape []polygon) (covered span) {
	if shape == nil {
		setToOne(s.coverage)
		return span{0, len(s.coverage)}
	}
	for _, part := range shape {
		covered = covered.union(part.cover(s.coverage, s.y))
	}
	return covered
}

// draw adds the layer behind those already drawn.
func (s *scanline) draw(l *layer, covered span) {
	for x := covered.start; x < covered.end; x++ {
		unfilled := s.unfilled[x]
		share := s.coverage[x] * unfilled
		if share == 0 {
			continue
		}
		from := point{float64(x), s.y}
		to := l.motion.apply(from)
		texel := l.toTexture.apply(to)
		if l.cutout != nil {
			share *= l.cutout.coverage(texel)
		}
		if unfilled > 0.5 {
			s.u[x], s.v[x] = float32(to.x-from.x), float32(to.y-from.y)
		}
		s.unfilled[x] = unfilled - share
		brightness, hue1, hue2 := l.material.texture.sample(texel)
		mix := func(w *[4]float32) float32 { return share * (w[0]*brightness + w[1]*hue1 + w[2]*hue2 + w[3]) }
		s.red[x] += mix(&l.material.palette[0])
		s.green[x] += mix(&l.material.palette[1])
		s.blue[x] += mix(&l.material.palette[2])
	}
	clear(s.coverage[covered.start:covered.end])
}

func setToOne(values []float32) {
	for i := range values {
		values[i] = 1
	}
}
