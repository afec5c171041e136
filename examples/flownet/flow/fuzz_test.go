package flow

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// fuzzField requires that what is read is whole, and is read the same after being written.
func fuzzField(f *testing.F, format Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		field, err := decodeField(data)
		if err != nil {
			return
		}
		require.NoError(t, checkSize(field.Width, field.Height))
		require.Len(t, field.UV, 2*field.Width*field.Height)
		if written, err := format.encode(field); err == nil {
			field, err = decodeField(written)
			require.NoError(t, err)
			again, err := format.encode(field)
			require.NoError(t, err)
			require.Equal(t, written, again)
		}
	})
}

func fuzzFrame(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if frame, err := decodePicture(data); err == nil {
			require.NoError(t, checkSize(frame.Width, frame.Height))
			require.Equal(t, 3*frame.Width*frame.Height, len(frame.Pix))
			require.True(t, slices.Min(frame.Pix) >= 0 && slices.Max(frame.Pix) <= 1)
		}
	})
}

func FuzzFlo(f *testing.F)   { fuzzField(f, Flo, twoPixelFlo) }
func FuzzPFM(f *testing.F)   { fuzzField(f, PFM, littlePFM, bigPFM) }
func FuzzKITTI(f *testing.F) { fuzzField(f, KITTI, pngRow(f, 2, 16, 2, "", kittiPixels)) }
func FuzzPPM(f *testing.F) {
	fuzzFrame(f, "P6 # a\n1 1 300\n\x00\x01\x00\x02\x00\x03", "P5 2 1 255\nab")
}

func FuzzImage(f *testing.F) {
	var photo bytes.Buffer
	require.NoError(f, jpeg.Encode(&photo, image.NewRGBA(image.Rect(0, 0, 9, 3)), nil))
	for _, name := range []string{"alike/orientation6.jpg", "alike/orientation6.webp", "alike/lossy.webp", "alike/opencv.tif", "alike/palette.bmp", "alike/palette.gif", "restarts/420-4.jpg"} {
		data, err := os.ReadFile("testdata/" + name)
		require.NoError(f, err)
		f.Add(data)
	}
	fuzzFrame(f, photo.String(), pngRow(f, 1, 16, 6, "", "abcdefgh"), pngRow(f, 1, 8, 3, pngChunk("PLTE", "abc")+pngChunk("tRNS", "a"), "\x01"))
}
