package synth

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// centroid returns the centre of the polygon's coverage of a 64×64 frame.
func centroid(p polygon) point {
	var mass, sumX, sumY float64
	for y := range 64 {
		row := make([]float32, 64)
		p.cover(row, float64(y))
		for x, coverage := range row {
			mass += float64(coverage)
			sumX += float64(coverage) * float64(x)
			sumY += float64(coverage) * float64(y)
		}
	}
	return point{sumX / mass, sumY / mass}
}

func TestPolygonsMoveByFractionsOfAPixel(t *testing.T) {
	r := newRandom(1, 1)
	for range 50 {
		p := newPolygon(r, point{32, 32}, 14, 8, softnessPerBlur*minBlur)
		want := polar(r.uniform(0, 2), r.angle())
		got := centroid(p.seenThrough(translation(want).inverse())).minus(centroid(p))
		require.InDeltaSlice(t, []float64{want.x, want.y}, []float64{got.x, got.y}, 0.03)
	}
}
