package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/safetensors"
	"github.com/eddy/eddy/train"
)

func writeFile(t *testing.T, data []byte, path ...string) string {
	require.NoError(t, os.WriteFile(filepath.Join(path...), data, 0o644))
	return filepath.Join(path...)
}

// errorOf predicts between two files with the built-in weights, and returns the end-point error.
func errorOf(t *testing.T, first, second []byte, truth flow.Field) float64 {
	dir := t.TempDir()
	succeeds(t, "predict", writeFile(t, first, dir, "a"), writeFile(t, second, dir, "b"), "--out", filepath.Join(dir, "out.flo"))
	epe, err := flow.EndPointError(readField(t, dir, "out.flo"), truth)
	require.NoError(t, err)
	return epe
}

func TestARotatedPhotoMovesAsItIsShown(t *testing.T) {
	skipIfShort(t)
	const width, height, motion = 96, 64, 5
	scene, _, _ := scenes().Pair(2, width+motion, height)
	shown := scene.Image()
	photo := func(left int) []byte {
		stored := image.NewRGBA(image.Rect(0, 0, height, width))
		for i := range width * height {
			x, y := i%width, i/width
			stored.Set(y, width-1-x, shown.At(left+x, y))
		}
		var file bytes.Buffer
		require.NoError(t, jpeg.Encode(&file, stored, &jpeg.Options{Quality: 95}))
		const orientation6 = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
		return slices.Insert(file.Bytes(), 2, []byte(orientation6)...)
	}
	truth := flow.NewField(width, height)
	for i := range width * height {
		truth.Set(i, motion, 0)
	}
	require.Less(t, errorOf(t, photo(motion), photo(0), truth), 0.3)
}

func TestANarrowRangeOfSixteenBitsIsAsGoodAsAFullOne(t *testing.T) {
	skipIfShort(t)
	first, second, truth := scenes().Pair(2, 128, 96)
	errorIn := func(low, high float32) float64 {
		encode := func(f flow.Frame) []byte {
			img := image.NewGray16(image.Rect(0, 0, f.Width, f.Height))
			for i, value := range f.Pix[:f.Width*f.Height] {
				img.SetGray16(i%f.Width, i/f.Width, color.Gray16{Y: uint16(low + value*(high-low))})
			}
			var file bytes.Buffer
			require.NoError(t, png.Encode(&file, img))
			return file.Bytes()
		}
		return errorOf(t, encode(first), encode(second), truth)
	}
	full := errorIn(0, 65535)
	require.Less(t, errorIn(0, 1023), 1.2*full)
	require.Less(t, errorIn(51241, 52181), 1.2*full)
}

func TestOnlyFlownetsOwnImagesAreReplaced(t *testing.T) {
	dir, weights, data := t.TempDir(), untrained(t), writeKITTI(t, 1)
	frame, _, _ := scenes().Pair(0, 9, 7)
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"clean/8.png", "clean/9.png", "clean/10.png", "final/9.png", "photo.flo", "photo.html", "photo.onnx"} {
		writeFrame(t, in(name), frame)
	}
	writeFile(t, binary.LittleEndian.AppendUint32([]byte("PF\n1 1\n-1.0\n12345678"), 1<<30), in("radiance.pfm"))
	predict := func(args ...string) []string { return append([]string{"predict", "--weights", weights}, args...) }
	pair := func(out string) []string { return predict(in("clean/8.png"), in("clean/9.png"), "--out", in(out)) }
	for name, args := range map[string][]string{
		"final/9.png":  predict(in("clean"), "--out", in("final"), "--format", "png"),
		"clean/10.png": pair("clean/10.png"),
		"photo.flo":    pair("photo.flo"),
		"radiance.pfm": pair("radiance.pfm"),
		"photo.html":   {"eval", "--weights", weights, "--data", data, "--report", in("photo.html")},
		"photo.onnx":   {"export", "--weights", weights, "--out", in("photo.onnx")},
	} {
		before := contents(t, in(name))
		failsWith(t, in(name)+" is an image that flownet did not write", args...)
		require.Equal(t, before, contents(t, in(name)))
	}
	require.NoFileExists(t, in("final/8.png"), "nothing is written before all outputs are checked")

	for _, format := range []flow.Format{flow.Colour, flow.KITTI, flow.Colour, flow.Flo, flow.Flo, flow.PFM, flow.PFM} {
		succeeds(t, predict(in("clean"), "--out", in("flows"), "--format", fmt.Sprint(format))...)
	}
}

func TestARunLeavesAnotherProgramsPicture(t *testing.T) {
	data, dir := writeKITTI(t, 2), t.TempDir()
	frame, _, _ := scenes().Pair(0, 9, 7)
	sheet := writeFrame(t, filepath.Join(dir, sheetName), frame)
	before := contents(t, sheet)
	for _, args := range [][]string{small(data, dir, "1"), small(data, dir, "1", "--force"), {"report", dir}} {
		_, progress, err := flownet(t.Context(), args...)
		require.NoError(t, err)
		require.Contains(t, progress, sheet+" is an image that flownet did not write")
		require.Equal(t, before, contents(t, sheet))
	}
	require.NoError(t, os.Remove(sheet))
	for range 2 {
		_, progress, err := flownet(t.Context(), "report", dir)
		require.NoError(t, err)
		require.Empty(t, progress)
		require.FileExists(t, sheet)
	}
}

func TestFineTuningKeepsThePublishedMean(t *testing.T) {
	skipIfShort(t)
	model, err := models.Named("flownets")
	require.NoError(t, err)
	p, err := model.NewPredictor(1)
	require.NoError(t, err)
	weights, dir := filepath.Join(t.TempDir(), "published.safetensors"), t.TempDir()
	require.NoError(t, p.Graph.SaveWeights(weights, nil))
	file, err := safetensors.Read(weights)
	require.NoError(t, err)
	file.Metadata = nil
	require.NoError(t, file.Write(weights))

	succeeds(t, small(writeKITTI(t, 2), dir, "1", "--weights", weights)...)
	succeeds(t, "train", "--resume", "--out", dir)
	file, err = safetensors.Read(filepath.Join(dir, train.WeightsFile))
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.411, 0.432, 0.45}, file.Tensors["input_mean"].Values(), 1e-7)
}
