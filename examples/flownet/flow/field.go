package flow

import "math"

const (
	unknownBeyond = 1e9 // the magnitude above which a component marks its pixel as unknown

	// Unknown is what both components of a pixel without a known motion are set to.
	Unknown = 1e10
)

// Field is the motion of every pixel from one frame to the next.
type Field struct {
	Width, Height int
	// UV holds the u and v planes (2×Height×Width), in pixels. A pixel is unknown if either
	// component is NaN or beyond ±1e9.
	UV []float32
}

// NewField returns a field without motion.
func NewField(width, height int) Field {
	return Field{Width: width, Height: height, UV: make([]float32, 2*width*height)}
}

// At returns the motion of the i-th pixel in row order.
func (f Field) At(i int) (u, v float64, known bool) {
	u, v = float64(f.UV[i]), float64(f.UV[f.Width*f.Height+i])
	return u, v, math.Abs(u) <= unknownBeyond && math.Abs(v) <= unknownBeyond
}

// Set sets the motion of the i-th pixel in row order.
func (f Field) Set(i int, u, v float32) { f.UV[i], f.UV[f.Width*f.Height+i] = u, v }

// MaxLength returns the length of the longest known vector, or 0 if none is known.
func (f Field) MaxLength() float32 {
	longest := 0.0
	for i := range f.Width * f.Height {
		if u, v, known := f.At(i); known {
			longest = max(longest, u*u+v*v)
		}
	}
	return float32(math.Sqrt(longest))
}

// Masked returns what a loss needs: a copy that is 0 where f is unknown, and a plane that is 0 there and 1 elsewhere.
func (f Field) Masked() (zeroed Field, valid []float32) {
	zeroed = NewField(f.Width, f.Height)
	valid = make([]float32, f.Width*f.Height)
	for i := range valid {
		if u, v, known := f.At(i); known {
			zeroed.Set(i, float32(u), float32(v))
			valid[i] = 1
		}
	}
	return zeroed, valid
}
