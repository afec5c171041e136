package synth

import (
	"math"
	"slices"

	"github.com/eddy/eddy/examples/flownet/flow"
)

const (
	// A layer's centre moves by a log-uniform distance in this range, in pixels.
	minMotion, maxMotion = 0.3, 20
	// maxParallax takes the place of maxMotion for a layer that also follows the background.
	maxParallax = 8
	// maxStrain bounds the rotation (in radians), zoom and shear of one motion.
	maxStrain = 0.1
	// minBlur is the least blur, as a standard deviation in pixels. Less would alias.
	minBlur = 0.54
	// softnessPerBlur is the width of a polygon's edge that amounts to a blur of 1.
	softnessPerBlur = 4.5
)

// scene is a stack of layers, front first. The last is the background.
type scene struct {
	width, height int
	layers        []layer
}

// layer is a flat, textured object.
type layer struct {
	// shape is a union of polygons, or nil for the whole plane.
	shape     []polygon
	material  material
	toTexture affine
	// motion and relighting are what happens to the layer before the next frame.
	motion     affine
	relighting float32
}

func newScene(r random, textures []*texture, width, height int) scene {
	w, h := float64(width), float64(height)
	lensBlur := r.mostlyNear(minBlur, 2.2*minBlur)
	flicker := r.mostlyNear(0.002, 0.04)
	exposure := 1 + r.normal(flicker)
	newLayer := func(motion affine, blur float64) layer {
		return layer{
			material:   newMaterial(r, textures),
			toTexture:  newTextureMap(r, blur),
			motion:     motion,
			relighting: exposure + r.normal(flicker/2),
		}
	}

	cameraMotion := newMotion(r, point{w / 2, h / 2}, max(w, h)/2, maxMotion)
	if r.chance(0.05) {
		cameraMotion = translation(point{})
	}
	background := newLayer(cameraMotion, lensBlur*r.mostlyNear(1, 1.5))

	layers := make([]layer, 2+r.IntN(5))
	for i := range layers {
		center, radius := r.pointIn(w, h), math.Sqrt(w*h)*r.logUniform(0.1, 0.5)
		motion := newMotion(r, center, radius, maxMotion)
		if r.chance(0.6) {
			motion = newMotion(r, center, radius, maxParallax).then(cameraMotion)
		}
		blur := lensBlur * r.mostlyNear(1, 1.5)
		layers[i] = newLayer(motion, blur)
		layers[i].shape = newShape(r, center, radius, softnessPerBlur*blur)
		if r.chance(0.2) { // Camouflage, so that not every motion boundary is a change of colour.
			layers[i].material = background.material.lit(float32(r.uniform(0.75, 1.25)))
		}
	}
	return scene{width, height, append(layers, background)}
}

// newMotion moves center by up to longest, and points radius away from it by a comparable amount more.
func newMotion(r random, center point, radius, longest float64) affine {
	distance := r.logUniform(minMotion, longest)
	limit := min(maxStrain, r.uniform(0, 0.6)*distance/radius)
	strain := func() float64 { return r.uniform(-limit, limit) }
	zoom, turn, stretch, shear := 1+strain(), strain(), strain()/2, strain()/2
	linear := affine{xx: zoom + stretch, xy: shear - turn, yx: shear + turn, yy: zoom - stretch}
	destination := center.plus(polar(distance, r.angle()))
	return translation(center).inverse().then(linear).then(translation(destination))
}

// newTextureMap maps pixels to a random part of a texture, magnified until it has the given blur
// and sometimes stretched into streaks.
func newTextureMap(r random, blur float64) affine {
	step := textureBlur / blur * r.uniform(0.9, 1)
	return rotation(r.orientation()).
		then(scaling(step, step/r.mostlyNear(1, 2.5))).
		then(rotation(r.orientation())).
		then(translation(r.pointIn(textureSize, textureSize)))
}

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
		shape = append(shape, newPolygon(r, near(), radius*r.uniform(1, 2), r.logUniform(1.2, 6), softness))
	}
	return shape
}

// next returns the scene one frame later.
func (s scene) next() scene {
	s.layers = slices.Clone(s.layers)
	for i := range s.layers {
		l := &s.layers[i]
		back := l.motion.inverse()
		l.shape = slices.Clone(l.shape)
		for j, part := range l.shape {
			l.shape[j] = part.seenThrough(back)
		}
		l.toTexture = back.then(l.toTexture)
		l.material = l.material.lit(l.relighting)
	}
	return s
}

// truth returns the flow to the next frame, given the index of the layer that owns each pixel.
func (s scene) truth(owners []uint8) flow.Field {
	uv := make([]float32, 2*len(owners))
	for y := range s.height {
		for x := range s.width {
			i, from := y*s.width+x, point{float64(x), float64(y)}
			m := &s.layers[owners[i]].motion
			step := m.apply(from).minus(from)
			uv[i], uv[len(owners)+i] = float32(step.x), float32(step.y)
		}
	}
	return flow.Field{Width: s.width, Height: s.height, UV: uv}
}
