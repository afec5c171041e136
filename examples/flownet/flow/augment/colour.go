package augment

import (
	"math"
	"math/rand/v2"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// The limits of the changes that both frames share, and of each frame's own gain and noise.
const (
	maxGain       = 1.3
	maxTint       = 1.1
	maxContrast   = 1.4
	maxSaturation = 1.4
	maxGamma      = 1.3
	maxFrameGain  = 1.03
	maxNoise      = 0.02
)

// recolour changes the frames in place, and keeps them within [0, 1].
func recolour(r *rand.Rand, frames ...flow.Frame) {
	gain := randomFactor(r, maxGain)
	contrast := randomFactor(r, maxContrast)
	saturation := randomFactor(r, maxSaturation)
	gamma := randomFactor(r, maxGamma)
	tint := [3]float64{randomFactor(r, maxTint), randomFactor(r, maxTint), randomFactor(r, maxTint)}
	noise := maxNoise * r.Float64()
	mean := 0.0
	for _, value := range frames[0].Pix {
		mean += float64(value) / float64(len(frames[0].Pix))
	}
	var curve [curveSteps + 2]float64
	for i := range curve {
		curve[i] = math.Pow(min(float64(i)/curveSteps, 1), gamma)
	}
	for _, f := range frames {
		area := f.Width * f.Height
		own := gain * randomFactor(r, maxFrameGain)
		for i := range area {
			grey := float64(0.299*f.Pix[i] + 0.587*f.Pix[area+i] + 0.114*f.Pix[2*area+i])
			for c := range tint {
				value := grey + saturation*(float64(f.Pix[c*area+i])-grey)
				value = (mean+contrast*(value-mean))*own*tint[c] + noise*r.NormFloat64()
				step, part := math.Modf(min(max(value, 0), 1) * curveSteps)
				f.Pix[c*area+i] = float32(curve[int(step)]*(1-part) + curve[int(step)+1]*part)
			}
		}
	}
}

// curveSteps is the resolution of the gamma table, which spares a power for each value.
const curveSteps = 255
