package flow

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
)

// swirl is a smooth field of Sintel's size, with a little noise.
func swirl() Field {
	f := Field{Width: 1024, Height: 436, UV: testkit.Noise[float32](1, 2*1024*436)}
	for i := range f.UV {
		f.UV[i] = f.UV[i]/20 + float32(5*math.Sin(float64(i%f.Width)/90+float64(i/f.Width)/70))
	}
	return f
}

func BenchmarkEncode(b *testing.B) {
	f := swirl()
	for _, format := range []Format{Flo, PFM, KITTI, Colour} {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				_, err := format.encode(f)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkDecodeFrame(b *testing.B) {
	data, err := Colour.encode(swirl())
	require.NoError(b, err)
	for b.Loop() {
		_, err := decodePicture(data)
		require.NoError(b, err)
	}
}
