// Package synth generates pairs of frames with exact optical flow, to train on.
//
// A scene is a textured background behind up to seven textured shapes, which drift, turn, zoom and
// ripple, and in some scenes the camera travels past planes in perspective. Both frames are drawn
// from the scene, neither from the other, so resampling gives no hint of the motion.
package synth

import (
	"math"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// Generator makes training pairs. It is safe for concurrent use.
type Generator struct {
	seed     uint64
	textures []*texture
	sensor   *sensor
}

// New returns the generator for seed. It paints a bank of textures for all pairs to share, which
// takes about half a second and 24 MiB, so make one and keep it.
func New(seed uint64) *Generator {
	r := newRandom(seed, math.MaxUint64)
	return &Generator{seed: seed, textures: newTextures(r), sensor: newSensor(r)}
}

// Pair returns two frames and the flow from the first to the second, known at every pixel,
// occluded ones included. The result depends only on the seed, index and size, which must be at
// least 1×1.
func (g *Generator) Pair(index uint64, width, height int) (frame1, frame2 flow.Frame, truth flow.Field) {
	r := newRandom(g.seed, index)
	before := newScene(r, g.textures, width, height)
	frame1, truth = before.render(width, height)
	frame2, _ = before.next().render(width, height)
	if r.chance(0.25) {
		shade(r, frame2)
	}
	if r.chance(0.12) {
		reach := polar(r.logUniform(0.7, 3), r.orientation())
		motionBlur(frame1, reach.times(r.uniform(0.6, 1.4)))
		motionBlur(frame2, reach.times(r.uniform(0.6, 1.4)))
	}
	g.sensor.record(r, frame1, frame2)
	return frame1, frame2, truth
}
