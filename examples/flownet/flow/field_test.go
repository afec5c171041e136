package flow

import (
	"image/color"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var nan = float32(math.NaN())

// row returns a field one pixel high from its u and then its v values.
func row(uv ...float32) Field { return Field{Width: len(uv) / 2, Height: 1, UV: uv} }

// twoPixelFlo is 2×1 and holds the vectors (1, -2) and (0.5, 3).
const twoPixelFlo = "PIEH\x02\x00\x00\x00\x01\x00\x00\x00" +
	"\x00\x00\x80\x3f\x00\x00\x00\xc0" + "\x00\x00\x00\x3f\x00\x00\x40\x40"

func TestReadField(t *testing.T) {
	field, err := ReadField(tempFile(t, twoPixelFlo))
	require.NoError(t, err)
	require.Equal(t, row(1, 0.5, -2, 3), field)
}

func TestReadFieldRejectsBadFiles(t *testing.T) {
	requireRejects(t, ReadField, twoPixelFlo, map[string]string{
		"HEIP" + twoPixelFlo[4:]:               "not a .flo file",
		twoPixelFlo + "x":                      "too long",
		"PIEH\x00\x10\x00\x00\x00\x10\x00\x00": "cut off",
		"PIEH\xff\xff\xff\xff\xff\xff\xff\xff": "size -1x-1",
		"PIEH\xff\xff\xff\x7f\xff\xff\xff\x7f": "out of range",
	})
}

func TestFloRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 5).Draw(t, "width"), rapid.IntRange(1, 5).Draw(t, "height")
		uv := rapid.SliceOfN(rapid.Float32(), 2*width*height, 2*width*height).Draw(t, "uv")
		want := Field{Width: width, Height: height, UV: uv}
		data, err := encodeFlo(want)
		require.NoError(t, err)
		got, err := decodeFlo(data)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestWriteField(t *testing.T) {
	dir := t.TempDir()
	flo, picture := filepath.Join(dir, "a.FLO"), filepath.Join(dir, "a.png")
	require.NoError(t, WriteField(flo, row(1, 0.5, -2, 3)))
	data, err := os.ReadFile(flo)
	require.NoError(t, err)
	require.Equal(t, twoPixelFlo, string(data))

	require.NoError(t, CheckOutputName(picture))
	require.NoError(t, WriteField(picture, row(7, 0, 0, 0)))
	redThenWhite, err := ReadFrame(picture)
	require.NoError(t, err)
	require.Equal(t, []float32{1, 1, 0, 1, 0, 1}, redThenWhite.Pix)

	require.ErrorContains(t, CheckOutputName("a.jpg"), ".flo or .png")
	for _, name := range []string{"a.jpg", "flo", "missing/a.flo"} {
		path := filepath.Join(dir, name)
		require.ErrorContains(t, WriteField(path, row(0, 0)), path)
		require.NoFileExists(t, path)
	}
}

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

func TestEndPointError(t *testing.T) {
	got, err := EndPointError(row(4, 0, nan, 5, 0, 0), row(1, 0, 2e9, 1, 1, 0))
	require.NoError(t, err)
	require.InDelta(t, (5+1)/2.0, got, 1e-12)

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
