package synth

import "math"

// newPatterns returns the standardized grey patterns that textures are painted with: noise from
// cloudy to grainy, and the blotches, veins, stripes and grids made from it.
func newPatterns(r random) []tile {
	var clouds []tile
	for _, roughness := range []float64{0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.15, 1.3, 1.6, 2} {
		cloud := noise(r, textureSize, roughness)
		cloud.standardize()
		clouds = append(clouds, cloud)
	}
	smooth, grainy := clouds[:4], clouds[4:]
	patterns := clouds
	for _, cloud := range smooth[1:] {
		lines := stripes(r, smooth[0])
		crossLines := stripes(r, smooth[0])
		grain := pick(r, grainy)
		for _, valueAt := range []func(x, y int) float32{
			func(x, y int) float32 { return saturate(6 * cloud.at(x, y)) },
			func(x, y int) float32 { return saturate(30 * cloud.at(x, y) * cloud.at(x, y)) },
			lines.at,
			func(x, y int) float32 { return max(lines.at(x, y), crossLines.at(y, x)) },
		} {
			pattern := tileOf(textureSize, func(x, y int) float32 { return valueAt(x, y) + 0.25*grain.at(x, y) })
			pattern.standardize()
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// noise sums octaves of noise, each roughness times as strong as the next coarser one.
func noise(r random, size int, roughness float64) tile {
	if size < 8 {
		return newTile(size)
	}
	coarse := noise(r, size/2, roughness)
	t := tileOf(size, func(x, y int) float32 { return coarse.at(x/2, y/2) / float32(roughness) })
	t.blur()
	for i := range t.values {
		t.values[i] += r.Float32() - 0.5
	}
	return t
}

// stripes returns roughly vertical stripes that waver with the smooth tile bend.
func stripes(r random, bend tile) tile {
	frequency := 2 * math.Pi * math.Round(r.logUniform(12, 64)) / textureSize
	waviness := r.logUniform(0.2, 4)
	sharpness := r.logUniform(1, 4)
	bias := r.uniform(-0.7, 0)
	return tileOf(textureSize, func(x, y int) float32 {
		wave := math.Sin(frequency*float64(x) + waviness*float64(bend.at(x, y)))
		return saturate(float32(sharpness * (wave + bias)))
	})
}

// saturate clamps v to [-1, 1].
func saturate(v float32) float32 { return min(max(v, -1), 1) }
