package synth

import "math"

const (
	// minMotion is the least distance that a layer's centre moves, in pixels.
	minMotion = 0.2
	// maxStrain bounds the rotation (in radians), zoom and shear of an affine motion.
	maxStrain = 0.2
	// maxApproach is the largest share of its distance by which the camera nears a surface.
	maxApproach = 0.45
)

// motion takes each point of a layer to its place in the next frame. The layer's outline follows
// the affine part alone, and its surface also the slope and the ripples.
type motion struct {
	affine
	slope   *slope
	ripples []ripple
}

func (m *motion) apply(p point) point {
	q := m.affine.apply(p)
	if m.slope != nil {
		q = q.plus(m.slope.parallax(p, m.slope.inverseDepth.at(p)))
	}
	for _, r := range m.ripples {
		q = q.plus(r.amplitude.times(wave(r.phase.at(p))))
	}
	return q
}

// newDrift moves center by up to longest, and points radius away from it by a comparable amount more.
func newDrift(r random, center point, radius, longest float64) affine {
	distance := r.logUniform(minMotion, max(longest, 1))
	limit := min(maxStrain, r.uniform(0, 0.7)*distance/radius)
	strain := func() float64 { return r.uniform(-limit, limit) }
	zoom, turn, stretch, shear := 1+strain(), strain(), strain()/2, strain()/2
	linear := affine{xx: zoom + stretch, xy: shear - turn, yx: shear + turn, yy: zoom - stretch}
	destination := center.plus(polar(distance, r.angle()))
	return translation(center).inverse().then(linear).then(translation(destination))
}

// cameraMove is a camera's movement through a scene, as seen on a surface whose inverse depth is 1.
type cameraMove struct {
	focus    point // where the camera heads
	sideways point
	forward  float64
}

func newCameraMove(r random, width, height, longest float64) cameraMove {
	t := cameraMove{
		focus:    point{width * r.uniform(0.1, 0.9), height * r.uniform(0.1, 0.9)},
		sideways: polar(r.logUniform(1, max(longest, 1)), r.orientation()),
	}
	if r.chance(0.7) {
		t.forward = pick(r, []float64{1, 1, 1, -1}) * maxApproach * r.mostlyNear(1, 0.03) * r.uniform(0.3, 1)
		t.sideways = t.sideways.times(r.Float64() / 2)
	}
	return t
}

// parallax is how far the camera's movement shifts a point of the picture.
func (t cameraMove) parallax(p point, inverseDepth float64) point {
	inverseDepth = min(max(inverseDepth, 0), 1.2)
	return p.minus(t.focus).times(t.forward).plus(t.sideways).times(inverseDepth / (1 - inverseDepth*t.forward))
}

// facing is the motion of a surface that faces the camera.
func (t cameraMove) facing(inverseDepth float64) affine {
	zoom := 1 / (1 - inverseDepth*t.forward)
	return scaling(zoom, zoom).then(translation(t.parallax(point{}, inverseDepth)))
}

// slope is a plane in perspective, such as a road or a wall, which the camera travels past.
type slope struct {
	cameraMove
	inverseDepth edge
}

// ripple bends a surface, as cloth, water and bodies do.
type ripple struct {
	amplitude point
	phase     edge
}

// newRipples returns waves of up to about the given length, and at most that high.
func newRipples(r random, length, highest float64) []ripple {
	ripples := make([]ripple, 3)
	for i := range ripples {
		period := length * r.logUniform(0.3, 2)
		across := polar(1/period, r.angle())
		ripples[i] = ripple{polar(min(highest, period*r.logUniform(0.002, 0.025)), r.angle()), edge{across.x, across.y, r.Float64()}}
	}
	return ripples
}

// wave approximates a sine of period 1 by two parabolas, which is far cheaper.
func wave(phase float64) float64 {
	t := 2*(phase-math.Floor(phase)) - 1
	return 4 * t * (1 - math.Abs(t))
}
