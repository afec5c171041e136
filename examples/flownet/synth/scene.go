package synth

import (
	"math"
	"slices"
)

const (
	// maxMotion bounds the drift of a layer's centre, as a share of the frame's side.
	maxMotion = 0.25
	// minBlur is the least blur, as a standard deviation in pixels. It aliases a little, as sharp cameras do.
	minBlur = 0.45
	// softnessPerBlur is the width of a polygon's edge that amounts to a blur of 1.
	softnessPerBlur = 4.5
)

// scene is a stack of layers, front first. The last is the background.
type scene []layer

// layer is a textured object.
type layer struct {
	// shape is a union of polygons, or nil for the whole plane.
	shape []polygon
	// cutout, if there is one, cuts holes in the shape.
	cutout   *cutout
	material material
	// toTexture maps the pixels of the second frame. Those of the first go through the motion before it.
	toTexture  affine
	motion     motion
	relighting float32
}

// sceneSettings holds what the layers of one scene share.
type sceneSettings struct {
	random
	textures                []*texture
	width, height, side     float64
	lensBlur, flicker, gain float64
	pan                     affine
	cameraMove              cameraMove // zero if the camera only turns
}

func newScene(r random, textures []*texture, width, height int) scene {
	w, h := float64(width), float64(height)
	s := sceneSettings{
		random: r, textures: textures, width: w, height: h, side: math.Sqrt(w * h),
		lensBlur: minBlur * r.uniform(1, 1.4) * r.mostlyNear(1, 2.2), flicker: r.mostlyNear(0.002, 0.08),
	}
	s.gain = 1 + float64(r.normal(s.flicker))
	s.pan = newDrift(r, point{w / 2, h / 2}, max(w, h)/2, maxMotion*s.side)
	if r.chance(0.08) {
		s.pan = translation(point{})
	}
	var scenery scene
	if r.chance(0.3) {
		s.cameraMove = newCameraMove(r, w, h, maxMotion*s.side)
		s.pan = newDrift(r, point{w / 2, h / 2}, max(w, h), maxMotion*s.side/4)
		for range 1 + r.IntN(2) {
			scenery = append(scenery, s.newSlope())
		}
	}
	background := s.newLayer(s.pan, s.blur(), s.side)
	objects := make(scene, 1+r.IntN(7))
	for i := range objects {
		objects[i] = s.newObject(1 - (float64(i)+r.Float64())/float64(len(objects)))
		if r.chance(0.2) { // Camouflage, so that not every motion boundary is a change of colour.
			objects[i].material = background.material.lit(float32(r.uniform(0.75, 1.25)))
		}
	}
	return append(slices.Concat(objects, scenery), background)
}

func (s sceneSettings) blur() float64 { return s.lensBlur * s.mostlyNear(1, 1.8) }

func (s sceneSettings) newLayer(drift affine, blur, size float64) layer {
	l := layer{
		material:   newMaterial(s.random, s.textures),
		toTexture:  drift.halfway().inverse().then(newTextureMap(s.random, blur)),
		motion:     motion{affine: drift},
		relighting: float32(s.gain) + s.normal(s.flicker/2),
	}
	if s.chance(0.3) {
		l.motion.ripples = newRipples(s.random, 2*size, size/60)
	}
	return l
}

// newSlope returns a half-plane that nears the camera from a line at the horizon.
func (s sceneSettings) newSlope() layer {
	blur := s.blur()
	inwards := polar(1, s.orientation())
	horizon := edge{inwards.x, inwards.y, 0}
	horizon.c = -horizon.at(s.cameraMove.focus) - s.side*s.uniform(-0.2, 0.2)
	l := s.newLayer(s.pan, blur, s.side)
	l.shape = []polygon{halfPlane(horizon.times(1 / (softnessPerBlur * blur)))}
	l.motion.slope = &slope{s.cameraMove, horizon.times(s.uniform(0.7, 2) / max(s.width, s.height))}
	return l
}

// newObject returns a shape that moves on its own, with the scenery, or a little against it.
func (s sceneSettings) newObject(inverseDepth float64) layer {
	center := s.pointIn(s.width, s.height)
	radius := s.side * s.logUniform(0.07, 0.5)
	drift := s.cameraMove.facing(0.7 * inverseDepth).then(s.pan)
	switch {
	case s.cameraMove != cameraMove{} && s.chance(0.7):
	case s.chance(0.65):
		drift = newDrift(s.random, center, radius, maxMotion*s.side/3).then(drift)
	default:
		drift = newDrift(s.random, center, radius, maxMotion*s.side)
	}
	blur := s.blur()
	l := s.newLayer(drift, blur, radius)
	l.shape = newShape(s.random, center, radius, softnessPerBlur*blur)
	if s.chance(0.2) {
		l.cutout = newCutout(s.random, s.textures)
	}
	return l
}

// newTextureMap maps pixels to a random part of a texture, magnified until it has the given blur
// and sometimes stretched into streaks.
func newTextureMap(r random, blur float64) affine {
	step := textureBlur / blur * r.uniform(0.9, 1) / r.mostlyNear(1, 3)
	return rotation(r.orientation()).
		then(scaling(step, step/r.mostlyNear(1, 5))).
		then(rotation(r.orientation())).
		then(translation(r.pointIn(textureSize, textureSize)))
}

// next returns the scene one frame later, where nothing has further to move.
func (s scene) next() scene {
	s = slices.Clone(s)
	for i := range s {
		l := &s[i]
		l.shape = slices.Clone(l.shape)
		for j, part := range l.shape {
			l.shape[j] = part.seenThrough(l.motion.inverse())
		}
		l.material = l.material.lit(l.relighting)
		l.motion = motion{affine: translation(point{})}
	}
	return s
}
