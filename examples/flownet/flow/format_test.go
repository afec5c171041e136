package flow

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// These hold the vectors (1, -2) and (0.5, 3): side by side, but one above the other in the PFM files.
const (
	twoPixelFlo = "PIEH\x02\x00\x00\x00\x01\x00\x00\x00" + "\x00\x00\x80\x3f\x00\x00\x00\xc0" + "\x00\x00\x00\x3f\x00\x00\x40\x40"
	littlePFM   = "PF\n1 2\n-1.0\n" + "\x00\x00\x00\x3f\x00\x00\x40\x40\x00\x00\x00\x00" + "\x00\x00\x80\x3f\x00\x00\x00\xc0\x00\x00\x00\x00"
	bigPFM      = "PF 1 2 1 " + "\x3f\x00\x00\x00\x40\x40\x00\x00\x3f\x80\x00\x00" + "\x3f\x80\x00\x00\xc0\x00\x00\x00\x3f\x80\x00\x00"
	kittiPixels = "\x80\x40\x7f\x80\x00\x01" + "\x80\x20\x80\xc0\xff\x00"
)

var sideBySide, stacked = row(1, 0.5, -2, 3), Field{Width: 1, Height: 2, UV: []float32{1, 0.5, -2, 3}}

func TestReadField(t *testing.T) {
	for contents, want := range map[string]Field{
		twoPixelFlo:                          sideBySide,
		littlePFM:                            stacked,
		bigPFM:                               stacked,
		pngRow(t, 2, 16, 2, "", kittiPixels): sideBySide,
		pngRow(t, 2, 16, 2, "", "\x80\x40\x80\x40\x00\x00\x00\x00\xff\xff\x00\x01"): row(Unknown, -512, Unknown, 511.984375),
		"PF\n1 1\n-1\n\n\x00\x00\x00\x20\x00\x00\x00\x00\x00\x00\x00":               row(10*0x1p-149, 32*0x1p-149),
	} {
		field, err := ReadField(tempFile(t, contents))
		require.NoError(t, err)
		require.Equal(t, want, field)
	}
}

func TestReadFieldRejectsBadFiles(t *testing.T) {
	requireRejects(t, ReadField, twoPixelFlo, map[string]string{
		"HEIP" + twoPixelFlo[4:]:               "not a .flo, PFM or KITTI PNG file",
		twoPixelFlo + "x":                      "too long",
		"PIEH\x00\x10\x00\x00\x00\x10\x00\x00": "cut off",
		"PIEH\xff\xff\xff\xff\xff\xff\xff\xff": "size -1x-1",
		"PIEH\xff\xff\xff\x7f\xff\xff\xff\x7f": "out of range",
	})
	requireRejects(t, ReadField, littlePFM, map[string]string{
		"Pf 1 1 -1 abcd":          "Pf has one",
		"PF 1 1 0 abcdefghijkl":   "bad scale",
		"PF 1 1 nan abcdefghijkl": "bad scale",
		"PF 8000 8000 -1 abc":     "cut off",
		"PF 80000 80000 -1 abc":   "out of range",
		littlePFM + "x":           "too long",
	})
	requireRejects(t, ReadField, pngRow(t, 2, 16, 2, "", kittiPixels), map[string]string{pngRow(t, 1, 8, 2, "", "abc"): "ordinary picture"})
}

func TestFormatsRoundTrip(t *testing.T) {
	for format, values := range map[Format]*rapid.Generator[float32]{
		Flo: rapid.Float32(), PFM: rapid.Float32(),
		KITTI: rapid.Map(rapid.Int16(), func(n int16) float32 { return float32(n) / 64 }),
	} {
		rapid.Check(t, func(t *rapid.T) {
			width, height := rapid.IntRange(1, 5).Draw(t, "width"), rapid.IntRange(1, 5).Draw(t, "height")
			want := Field{Width: width, Height: height, UV: rapid.SliceOfN(values, 2*width*height, 2*width*height).Draw(t, "uv")}
			want.Set(rapid.IntRange(0, width*height-1).Draw(t, "unknown"), Unknown, Unknown)
			data, err := format.encode(want)
			require.NoError(t, err)
			got, err := decodeField(data)
			require.NoError(t, err)
			require.Equal(t, want, got)
		})
	}
}

func TestAColourFileHoldsThePicture(t *testing.T) {
	f := swirl()
	data, err := Colour.encode(f)
	require.NoError(t, err)
	read, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	require.True(t, bytes.Equal(f.Picture(f.MaxLength()).Pix, read.(*image.RGBA).Pix))
}

func TestWriteField(t *testing.T) {
	dir := t.TempDir()
	written := func(name string, f Field) string {
		require.NoError(t, WriteField(filepath.Join(dir, name), f))
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(data)
	}
	require.Equal(t, twoPixelFlo, written("a.FLO", sideBySide))
	require.Equal(t, littlePFM, written("a.pfm", stacked))
	redThenWhite, err := decodePicture([]byte(written("a.png", row(7, 0, 0, 0))))
	require.NoError(t, err)
	require.Equal(t, []float32{1, 1, 0, 1, 0, 1}, redThenWhite.Pix)

	for _, name := range []string{"a.jpg", "flo", "missing/a.flo"} {
		path := filepath.Join(dir, name)
		require.ErrorContains(t, WriteField(path, row(0, 0)), path)
		require.NoFileExists(t, path)
	}
	require.ErrorContains(t, KITTI.Write(filepath.Join(dir, "b.png"), row(0, 512, 0, 0)), "(512, 0) at x=1, y=0 is beyond")
	require.ErrorContains(t, Flo.Write(filepath.Join(dir, "b.flo"), Field{Width: 2, Height: 2}), "0 values are no 2x2 field")
}
