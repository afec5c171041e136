package synth

// material is a texture with the colours that it is shown in.
type material struct {
	texture *texture
	// palette has a row for each of red, green and blue: the weights of the texture's three
	// channels, then the mean.
	palette [3][4]float32
}

// newMaterial returns a material between nearly flat and stark, and between grey and colourful.
func newMaterial(r random, textures []*texture) material {
	m := material{texture: pick(r, textures)}
	brightness := r.uniform(0.06, 0.85)
	tint := r.logUniform(0.05, 0.45)
	contrast := r.mostlyNear(0.4, 0.015) * r.uniform(0.3, 1) * min(brightness+0.2, 0.6)
	hueContrast := contrast * r.logUniform(0.05, 0.7)
	polarity := pick(r, []float32{-1, 1})
	for c := range m.palette {
		shade := 1 + r.normal(tint)
		m.palette[c] = [4]float32{
			polarity * shade * float32(contrast) / sampleUnit,
			r.normal(hueContrast) / sampleUnit,
			r.normal(hueContrast) / sampleUnit,
			min(max(shade*float32(brightness), 0.05), 0.9),
		}
	}
	return m
}

// lit returns the material under gain times as much light.
func (m material) lit(gain float32) material {
	for c := range m.palette {
		for i := range m.palette[c] {
			m.palette[c][i] *= gain
		}
	}
	return m
}
