package flow

import (
	"image/color"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

var nan = float32(math.NaN())

// row returns a field one pixel high from its u and then its v values.
func row(uv ...float32) Field { return Field{Width: len(uv) / 2, Height: 1, UV: uv} }

func TestMaxLengthSkipsUnknownPixels(t *testing.T) {
	require.Equal(t, float32(5), row(1, -3, nan, 9, 1, 4, 9, -2e9).MaxLength())
	require.Zero(t, row(nan, 0).MaxLength())
}

func TestPicture(t *testing.T) {
	for name, test := range map[string]struct {
		u, v, maxLength float32
		want            color.RGBA
	}{
		"still":    {0, 0, 0, color.RGBA{255, 255, 255, 255}},
		"right":    {2, 0, 2, color.RGBA{255, 0, 0, 255}},
		"slow":     {1, 0, 5, color.RGBA{255, 204, 204, 255}},
		"too fast": {3, 0, 2, color.RGBA{191, 0, 0, 255}},
		"down":     {0, 2, 2, color.RGBA{255, 230, 0, 255}},
		"left":     {-2, 0, 2, color.RGBA{0, 209, 255, 255}},
		"up":       {0, -2, 2, color.RGBA{88, 0, 255, 255}},
		"unknown":  {2e9, 0, 2, color.RGBA{0, 0, 0, 255}},
	} {
		require.Equal(t, test.want, row(test.u, test.v).Picture(test.maxLength).At(0, 0), name)
	}
}

func TestErrorPicture(t *testing.T) {
	picture := ErrorPicture(row(1, 4, 50, 0, 0, 4, 0, 0), row(1, 1, 0, nan, 0, 0, 0, 0))
	for x, want := range []color.RGBA{{33, 64, 140, 255}, {250, 163, 89, 255}, {140, 5, 33, 255}, {0, 0, 0, 255}} {
		require.Equal(t, want, picture.At(x, 0))
	}
}

func TestMasked(t *testing.T) {
	zeroed, valid := row(1, nan, 3, 4, 5, Unknown).Masked()
	require.Equal(t, row(1, 0, 0, 4, 0, 0), zeroed)
	require.Equal(t, []float32{1, 0, 0}, valid)
}

func TestScore(t *testing.T) {
	// The errors are 1, 2, 5, 4 (on a motion of 100), 6 (likewise) and unknown.
	got, err := Score(row(1, 0, 3, 104, 106, nan, 0, 2, 4, 0, 0, 0), row(0, 0, 0, 100, 100, 2e9, 0, 0, 0, 0, 0, 0))
	require.NoError(t, err)
	require.Equal(t, Metrics{EPE: 3.6, Over1: 0.8, Over3: 0.6, Over5: 0.2, FlAll: 0.4, Pixels: 5}, got)
	require.Equal(t, Metrics{EPE: 2, Over1: 0.2, Over3: 0.15, Over5: 0.05, FlAll: 0.1, Pixels: 20}, Overall([]Metrics{got, {EPE: 0.4, Pixels: 15}}))

	for message, fields := range map[string][2]Field{
		"is 2x1 but the true flow is 1x1": {row(0, 0, 0, 0), row(0, 0)},
		"no known pixel":                  {row(0, 0), row(0, nan)},
		"x=1, y=0 is not a finite":        {row(0, nan, 0, 0), row(0, 0, 0, 0)},
		"+Inf":                            {row(0, float32(math.Inf(1))), row(0, 0)},
	} {
		_, err := EndPointError(fields[0], fields[1])
		require.ErrorContains(t, err, message)
	}
}
