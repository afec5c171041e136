package synth

import (
	"math"
	"slices"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// shade lays soft patches of light and shadow over a frame.
func shade(r random, frame flow.Frame) {
	area := frame.Width * frame.Height
	depth := r.logUniform(0.01, 0.25)
	var phases [2]edge
	for i := range phases {
		across := polar(1/(math.Sqrt(float64(area))*r.logUniform(0.3, 3)), r.angle())
		phases[i] = edge{across.x, across.y, r.Float64()}
	}
	for i := range area {
		p := point{float64(i % frame.Width), float64(i / frame.Width)}
		gain := float32(1 + depth*wave(phases[0].at(p))*wave(phases[1].at(p)))
		for c := range 3 {
			frame.Pix[c*area+i] *= gain
		}
	}
}

// motionBlur blurs a frame along a line through each pixel, as a shaking camera does. The line
// reaches equally far both ways, so nothing is displaced.
func motionBlur(frame flow.Frame, reach point) {
	sharp := slices.Clone(frame.Pix)
	steps := int(math.Ceil(max(math.Abs(reach.x), math.Abs(reach.y))))
	clear(frame.Pix)
	for step := -steps; step <= steps; step++ {
		offset := reach.times(float64(step) / float64(max(steps, 1)))
		dx, dy := int(math.Round(offset.x)), int(math.Round(offset.y))
		for line := range 3 * frame.Height {
			y := line % frame.Height
			from := sharp[(line-y+min(max(y+dy, 0), frame.Height-1))*frame.Width:]
			for x := range frame.Width {
				frame.Pix[line*frame.Width+x] += from[min(max(x+dx, 0), frame.Width-1)] / float32(2*steps+1)
			}
		}
	}
}
