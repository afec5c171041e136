package synth

import "math"

// newShape returns a cluster of blobs and thin limbs, now and then of limbs alone.
func newShape(r random, center point, radius, softness float64) []polygon {
	var shape []polygon
	near := func() point { return center.plus(polar(radius*r.uniform(0, 0.8), r.angle())) }
	blobs, limbs := pick(r, []int{0, 1, 1, 1, 2, 2, 3, 4}), pick(r, []int{0, 0, 1, 3})
	if blobs == 0 {
		limbs += 2
	}
	for i := range blobs {
		size := radius / math.Sqrt(float64(i+1))
		shape = append(shape, newPolygon(r, near(), size, size*r.uniform(0.4, 1), softness))
	}
	for range limbs {
		shape = append(shape, newPolygon(r, near(), radius*r.uniform(1, 2), r.logUniform(1.2, 8), softness))
	}
	return shape
}

// cutout makes foliage, fences and ragged outlines: a layer is solid only where a magnified texture is bright.
type cutout struct {
	texture   *texture
	shrink    float64 // from the layer's texels to those of the cutout
	threshold float32
}

func newCutout(r random, textures []*texture) *cutout {
	return &cutout{pick(r, textures), r.logUniform(0.08, 0.3), float32(r.uniform(-0.7, 0.3))}
}

// coverage is the solid share of the layer at one of its texels.
func (l *cutout) coverage(texel point) float32 {
	brightness, _, _ := l.texture.sample(texel.times(l.shrink))
	return (1 + saturate((brightness/sampleUnit-l.threshold)*float32(1.5/l.shrink))) / 2
}
