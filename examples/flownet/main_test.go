package main

import (
	"context"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
)

// asCommand, in the environment, makes the test binary be flownet.
const asCommand = "FLOWNET_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

func flownet(ctx context.Context, args ...string) (out, progress string, err error) {
	var printed, shown strings.Builder
	parsed, err := kong.Must(new(commands), bindings(ctx, console{&printed, &shown})...).Parse(args)
	if err == nil {
		err = parsed.Run()
	}
	return printed.String(), shown.String(), err
}

func succeeds(t *testing.T, args ...string) (out string) {
	t.Helper()
	out, _, err := flownet(t.Context(), args...)
	require.NoError(t, err)
	return out
}

// failsWith requires an error of one line.
func failsWith(t *testing.T, message string, args ...string) {
	t.Helper()
	_, _, err := flownet(t.Context(), args...)
	require.ErrorContains(t, err, message, args)
	require.NotContains(t, err.Error(), "\n")
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under emulation and the race detector")
	}
}

func contents(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return data
}

func writeFrame(t *testing.T, path string, frame flow.Frame) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.Create(path)
	require.NoError(t, err)
	require.NoError(t, png.Encode(file, frame.Image()))
	require.NoError(t, file.Close())
	return path
}

var scenes = sync.OnceValue(func() *synth.Generator { return synth.New(99) })

// writeKITTI lays generated pairs out as that data set is: of several sizes, and with truth in only some pixels.
func writeKITTI(t *testing.T, pairs int) (root string) {
	root = t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "training/flow_occ"), 0o755))
	for i := range pairs {
		first, second, truth := scenes().Pair(uint64(i), 61+i, 45)
		for pixel := 0; pixel < truth.Width*truth.Height; pixel += 3 {
			truth.Set(pixel, float32(math.NaN()), 0)
		}
		writeFrame(t, kittiFile(root, "image_2", i, 10), first)
		writeFrame(t, kittiFile(root, "image_2", i, 11), second)
		require.NoError(t, flow.KITTI.Write(kittiFile(root, "flow_occ", i, 10), truth))
	}
	return root
}

func kittiFile(root, folder string, pair, frame int) string {
	return filepath.Join(root, "training", folder, fmt.Sprintf("%06d_%d.png", pair, frame))
}

// untrained writes the first weights of the default model.
func untrained(t *testing.T) (path string) {
	p, err := models.All[0].NewPredictor(5)
	require.NoError(t, err)
	path = filepath.Join(t.TempDir(), "first.safetensors")
	require.NoError(t, p.Graph.SaveWeights(path, nil))
	return path
}

func TestDevices(t *testing.T) {
	require.Regexp(t, `(?m)^cpu +\d+ thread`, succeeds(t, "devices"))
}
