package synth

import "math"

const (
	textureCount = 32
	textureSize  = 512
	// texelUnit is the stored value of one standard deviation.
	texelUnit = 32
	// textureBlur is the blur of a sampled texture, as a standard deviation in texels: tile.blur
	// and then bilinear interpolation. The first dominates, so sharpness hardly depends on where
	// a sample falls between texels.
	textureBlur = 1.08
)

// texture is a repeating picture with one channel of brightness and two of hue, all standardized.
type texture [textureSize * textureSize][3]int8

func newTextures(r random) []*texture {
	patterns := newPatterns(r)
	textures := make([]*texture, textureCount)
	for i := range textures {
		textures[i] = new(texture)
		for c, channel := range newCollage(r, patterns) {
			channel.blur()
			channel.standardize()
			for j, v := range channel.values {
				textures[i][j][c] = int8(min(max(int(v*texelUnit+128.5)-128, math.MinInt8), math.MaxInt8))
			}
		}
	}
	return textures
}

// Texture positions are fixed-point numbers, which wrap round as the texture does.
const (
	fractionBits = 32
	weightBits   = 10
	// sampleUnit is the value that sample returns for one standard deviation.
	sampleUnit = texelUnit << (2 * weightBits)
)

// sample interpolates the three channels bilinearly.
func (t *texture) sample(p point) (brightness, hue1, hue2 float32) {
	const wrap, one = textureSize - 1, 1 << weightBits
	x, y := int64(p.x*(1<<fractionBits)), int64(p.y*(1<<fractionBits))
	left, top := x>>fractionBits&wrap, y>>fractionBits&wrap
	right, bottom := (left+1)&wrap, (top+1)&wrap
	a, b := &t[top*textureSize+left], &t[top*textureSize+right]
	c, d := &t[bottom*textureSize+left], &t[bottom*textureSize+right]
	fx, fy := x>>(fractionBits-weightBits)&(one-1), y>>(fractionBits-weightBits)&(one-1)
	wa, wb, wc, wd := (one-fx)*(one-fy), fx*(one-fy), (one-fx)*fy, fx*fy
	channel := func(i int) float32 {
		return float32(wa*int64(a[i]) + wb*int64(b[i]) + wc*int64(c[i]) + wd*int64(d[i]))
	}
	return channel(0), channel(1), channel(2)
}
