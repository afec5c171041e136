package main

import (
	"context"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/synth"
)

func flownet(ctx context.Context, args ...string) (out, progress string, err error) {
	var printed, shown strings.Builder
	parsed, err := kong.Must(new(commands), bindings(ctx, console{&printed, &shown})...).Parse(args)
	if err == nil {
		err = parsed.Run()
	}
	return printed.String(), shown.String(), err
}

// writeMiddlebury lays one generated pair out as that data set is, and returns its frames and its flow.
func writeMiddlebury(t *testing.T, root string) (frames [2]string, truth flow.Field) {
	first, second, truth := synth.New(99).Pair(3, 101, 75)
	for _, dir := range []string{"other-data/One", "other-gt-flow/One"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	frames = [2]string{filepath.Join(root, "other-data/One/frame10.png"), filepath.Join(root, "other-data/One/frame11.png")}
	for i, frame := range []flow.Frame{first, second} {
		file, err := os.Create(frames[i])
		require.NoError(t, err)
		require.NoError(t, png.Encode(file, frame.Image()))
		require.NoError(t, file.Close())
	}
	require.NoError(t, flow.WriteField(filepath.Join(root, "other-gt-flow/One/flow10.flo"), truth))
	return frames, truth
}

func TestTrainEvalAndPredict(t *testing.T) {
	if testing.Short() {
		t.Skip("training is slow under emulation and the race detector")
	}
	ctx, dir := context.Background(), t.TempDir()
	weights, out := filepath.Join(dir, weightsName), filepath.Join(dir, "out.flo")
	frames, truth := writeMiddlebury(t, dir)
	_, progress, err := flownet(ctx, "train", "--out", dir, "--steps", "100")
	require.NoError(t, err)
	require.Regexp(t, `loss [\d.]+ +validation [\d.]+ px 100%.*steps/`, progress)
	var scores []float64
	for _, match := range regexp.MustCompile(`validation ([\d.]+)`).FindAllStringSubmatch(progress, -1) {
		score, err := strconv.ParseFloat(match[1], 64)
		require.NoError(t, err)
		scores = append(scores, score)
	}
	require.Less(t, scores[len(scores)-1], scores[0]/2, "it learns")
	_, err = flow.ReadFrame(filepath.Join(dir, pictureName))
	require.NoError(t, err)

	printed, _, err := flownet(ctx, "eval", "--weights", weights, "--data", dir, "--json")
	require.NoError(t, err)
	var score struct {
		EPE   float64
		Pairs int
	}
	require.NoError(t, json.Unmarshal([]byte(printed), &score))
	require.Equal(t, 1, score.Pairs)

	_, _, err = flownet(ctx, "predict", "--weights", weights, frames[0], frames[1], "--out", out)
	require.NoError(t, err)
	predicted, err := flow.ReadField(out)
	require.NoError(t, err)
	epe, err := flow.EndPointError(predicted, truth)
	require.NoError(t, err)
	require.InDelta(t, score.EPE, epe, 1e-9)

	for want, args := range map[string][]string{
		"holds model.safetensors already": {"train", "--out", dir},
		"not a directory":                 {"train", "--out", filepath.Join(out, "run")},
		"must be one of":                  {"train", "--model", "raft"},
		"not a safetensors file":          {"eval", "--weights", out, "--data", dir},
		"would overwrite a frame":         {"predict", "--weights", weights, frames[0], frames[1], "--out", frames[1]},
		"out.gif":                         {"predict", "--weights", weights, frames[0], frames[1], "--out", "out.gif"},
		pictureName:                       {"predict", "--weights", weights, frames[0], filepath.Join(dir, pictureName), "--out", out},
	} {
		_, _, err := flownet(ctx, args...)
		require.ErrorContains(t, err, want)
	}
}

func TestAnInterruptedRunKeepsItsWeights(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	dir := t.TempDir()
	_, _, err := flownet(ctx, "train", "--out", dir)
	require.ErrorContains(t, err, "stopped early")
	require.FileExists(t, filepath.Join(dir, weightsName))
}
