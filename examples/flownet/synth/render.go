package synth

import "github.com/eddy/eddy/examples/flownet/flow"

// scanline is one row of a frame, composited front to back so that hidden pixels cost nothing.
type scanline struct {
	y                float64
	red, green, blue []float32
	owners           []uint8
	// coverage is that of the layer being drawn, and 0 between layers.
	coverage []float32
	// unfilled is the share of each pixel that the layers so far have left.
	unfilled []float32
}

// render draws the scene, and gives for each pixel the index of the layer that owns it: the one
// with which the pixel becomes half filled.
func (s scene) render() (frame flow.Frame, owners []uint8) {
	area := s.width * s.height
	pix, owners := make([]float32, 3*area), make([]uint8, area)
	line := scanline{coverage: make([]float32, s.width), unfilled: make([]float32, s.width)}
	for y := range s.height {
		start := y * s.width
		line.y, line.owners = float64(y), owners[start:]
		line.red, line.green, line.blue = pix[start:], pix[area+start:], pix[2*area+start:]
		setToOne(line.unfilled)
		for i := range s.layers {
			l := &s.layers[i]
			line.draw(l, uint8(i), line.cover(l.shape))
		}
	}
	return flow.Frame{Width: s.width, Height: s.height, Pix: pix}, owners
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
func (s *scanline) draw(l *layer, index uint8, covered span) {
	origin := l.toTexture.apply(point{0, s.y})
	originX, originY := fixedPoint(origin.x), fixedPoint(origin.y)
	stepX, stepY := fixedPoint(l.toTexture.xx), fixedPoint(l.toTexture.yx)
	for x := covered.start; x < covered.end; x++ {
		unfilled := s.unfilled[x]
		share := s.coverage[x] * unfilled
		if share == 0 {
			continue
		}
		if unfilled > 0.5 {
			s.owners[x] = index
		}
		s.unfilled[x] = unfilled - share
		brightness, hue1, hue2 := l.material.texture.sample(originX+int64(x)*stepX, originY+int64(x)*stepY)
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
