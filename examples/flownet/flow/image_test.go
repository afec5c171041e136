package flow

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The files in testdata were written by testdata/make_images.py.

func readFrame(t *testing.T, path string) Frame {
	t.Helper()
	f, err := ReadFrame(path)
	require.NoError(t, err)
	return f
}

func TestImagesAreReadAsViewersShowThem(t *testing.T) {
	want := readFrame(t, "testdata/upright.png")
	paths, err := filepath.Glob("testdata/alike/*")
	require.NoError(t, err)
	require.Len(t, paths, 4*8+9)
	for _, path := range paths {
		tolerance := 0.0
		if strings.HasSuffix(path, ".jpg") || strings.Contains(path, "lossy") {
			tolerance = 8.0 / 255
		}
		got := readFrame(t, path)
		require.Equal(t, [2]int{want.Width, want.Height}, [2]int{got.Width, got.Height}, path)
		require.InDeltaSlice(t, want.Pix, got.Pix, tolerance, path)
	}
}

func TestOrientationKeepsSixteenBits(t *testing.T) {
	want := readFrame(t, "testdata/upright.png")
	for i := range want.Pix {
		want.Pix[i] += 1.0 / 0xffff
	}
	require.InDeltaSlice(t, want.Pix, readFrame(t, "testdata/wide-orientation6.tif").Pix, 1e-6)
}

func TestWebPEXIFMayHaveJPEGsPrefix(t *testing.T) {
	data, err := os.ReadFile("testdata/alike/orientation6.webp")
	require.NoError(t, err)
	before, chunk, _ := strings.Cut(string(data), "EXIF")
	longer := func(size string) string {
		return string(binary.LittleEndian.AppendUint32(nil, binary.LittleEndian.Uint32([]byte(size))+6))
	}
	prefixed := "RIFF" + longer(before[4:8]) + before[8:] + "EXIF" + longer(chunk[:4]) + "Exif\x00\x00" + chunk[4:]
	require.Equal(t, readFrame(t, "testdata/upright.png"), readFrame(t, tempFile(t, prefixed)))
}

func TestOpenCVsAlphaIsNotPremultiplied(t *testing.T) {
	require.InDeltaSlice(t, []float32{0.6, 0.4, 0.4}, readFrame(t, "testdata/opencv-alpha.tif").Pix, 1e-6)
}

func TestRestartMarkersDoNotChangeAProgressiveJPEG(t *testing.T) {
	for _, sampling := range []string{"420", "422", "411"} {
		want := readFrame(t, "testdata/restarts/"+sampling+"-0.jpg")
		for _, interval := range []int{1, 4} {
			require.Equal(t, want, readFrame(t, fmt.Sprintf("testdata/restarts/%s-%d.jpg", sampling, interval)))
		}
	}
}

func TestUnsupportedLayoutsAreNamed(t *testing.T) {
	for name, message := range map[string]string{"planes.tif": "a plane for each colour", "grey-alpha.tif": "with alpha", "animated.webp": "an animation"} {
		_, err := ReadFrame("testdata/" + name)
		require.ErrorContains(t, err, message)
	}
}

func TestHalfAnImageIsAnError(t *testing.T) {
	for _, name := range []string{"alike/opencv.tif", "alike/opencv.bmp", "alike/lossy.webp", "alike/palette.gif", "restarts/420-4.jpg"} {
		data, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		_, err = ReadFrame(tempFile(t, string(data[:len(data)/2])))
		require.Error(t, err, name)
	}
}
