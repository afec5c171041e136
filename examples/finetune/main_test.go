package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

// writePictures writes noisy pictures in which one colour, that of their class, is strongest.
func writePictures(t *testing.T) string {
	folder := t.TempDir()
	for class, name := range []string{"a red", "b green", "c blue"} {
		require.NoError(t, os.Mkdir(filepath.Join(folder, name), 0o700))
		for i := range 5 {
			picture := image.NewRGBA(image.Rect(0, 0, 20+i, 24))
			for j, noise := range testkit.Noise[float64](uint64(10*class+i), len(picture.Pix)) {
				picture.Pix[j] = uint8(80 + 15*noise)
				if j%4 == class || j%4 == 3 {
					picture.Pix[j] = 255
				}
			}
			var file bytes.Buffer
			require.NoError(t, png.Encode(&file, picture))
			require.NoError(t, os.WriteFile(filepath.Join(folder, name, fmt.Sprint(i, ".png")), file.Bytes(), 0o600))
		}
	}
	return folder
}

func TestTheNewHeadLearnsAndTheRestStays(t *testing.T) {
	s := settings{
		model: "../../onnx/testdata/classifier.onnx", pictures: writePictures(t), out: filepath.Join(t.TempDir(), "tuned.onnx"),
		side: 16, epochs: 10, batch: 7, rate: 0.05,
	}
	require.NoError(t, run(s, io.Discard))

	g := graph.New()
	before, err := onnx.Import(g, s.model, onnx.ImportOptions{Prefix: "before."})
	require.NoError(t, err)
	tuned, err := onnx.Import(g, s.out, onnx.ImportOptions{})
	require.NoError(t, err)
	require.Equal(t, g.Try(before.Value("features.0.weight")).Value().Data(), g.Try(tuned.Value("features.0.weight")).Value().Data())

	data, err := listPictures(s.pictures, s.side)
	require.NoError(t, err)
	images, classes, err := data.read(data.all)
	require.NoError(t, err)
	guesses, err := exec.Eval(g.Try(nodes.ArgMax(tuned.Outputs["logits"], 1)), exec.Feed{tuned.Inputs["images"]: images})
	require.NoError(t, err)
	require.Equal(t, testkit.Values(t, classes), testkit.Values(t, guesses))
}
