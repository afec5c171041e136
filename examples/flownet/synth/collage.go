package synth

import "math"

// collage is a texture's three channels while they are being painted.
type collage [3]tile

// newCollage scatters patterned leaves over a patterned ground. Leaf sizes follow a power law,
// which gives the edges at every scale that photographs have (the dead leaves model).
func newCollage(r random, patterns []tile) collage {
	var c collage
	for i := range c {
		ground := pick(r, patterns)
		shiftX := r.IntN(textureSize)
		shiftY := r.IntN(textureSize)
		c[i] = tileOf(textureSize, func(x, y int) float32 { return ground.at(x+shiftX, y+shiftY) })
	}
	smallest := r.logUniform(4, 48)
	thinShare := r.mostlyNear(0.1, 1)
	for areaLeft := r.mostlyNear(1.5, 0.05) * textureSize * textureSize; areaLeft > 0; {
		length := min(smallest/math.Sqrt(1-r.Float64()), textureSize/4)
		breadth := length * r.uniform(0.4, 1)
		if r.chance(thinShare) {
			length, breadth = min(3*length, textureSize/3), r.logUniform(1.5, 6)
		}
		middle := point{textureSize / 2, textureSize / 2}
		c.paint(r, newPolygon(r, middle, length, breadth, 1.5), pick(r, patterns))
		areaLeft -= 3 * length * breadth
	}
	return c
}

// paint fills leaf, shifted to a random place, with a random colour and a trace of pattern.
func (c collage) paint(r random, leaf polygon, pattern tile) {
	var base, gain [3]float32
	strength := r.logUniform(0.06, 1.2)
	for i := range base {
		base[i], gain[i] = r.normal(1), r.normal(strength)
	}
	shiftX, shiftY := r.IntN(textureSize), r.IntN(textureSize)
	patternX, patternY := r.IntN(textureSize), r.IntN(textureSize)
	var coverage [textureSize]float32
	for y := int(leaf.top); y <= int(leaf.bottom); y++ {
		touched := leaf.cover(coverage[:], float64(y))
		for i, channel := range c {
			row := channel.row(y + shiftY)
			for x := touched.start; x < touched.end; x++ {
				texel := &row[(x+shiftX)&(textureSize-1)]
				*texel += coverage[x] * (base[i] + gain[i]*pattern.at(x+patternX, y+patternY) - *texel)
			}
		}
		clear(coverage[touched.start:touched.end])
	}
}
