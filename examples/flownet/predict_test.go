package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
)

func readField(t *testing.T, path ...string) flow.Field {
	field, err := flow.ReadField(filepath.Join(path...))
	require.NoError(t, err)
	return field
}

func requireFlowOfSize(t *testing.T, width, height int) {
	dir := t.TempDir()
	first, second, _ := scenes().Pair(1, width, height)
	succeeds(t, "predict", "--weights", untrained(t), "--out", filepath.Join(dir, "out.flo"),
		writeFrame(t, filepath.Join(dir, "a.png"), first), writeFrame(t, filepath.Join(dir, "b.png"), second))
	m, err := flow.Score(readField(t, dir, "out.flo"), flow.NewField(width, height))
	require.NoError(t, err, "the flow has that size, and is finite")
	require.Equal(t, width*height, m.Pixels)
}

func TestFlowHasTheFramesSize(t *testing.T) {
	requireFlowOfSize(t, 1, 1)
	requireFlowOfSize(t, 94, 300)
}

func TestPredictAndEvalAgree(t *testing.T) {
	data, weights, dir := writeKITTI(t, 3), untrained(t), t.TempDir()
	var got struct {
		EPE   float64
		Pairs int
		Each  []scoredPair
	}
	page := filepath.Join(dir, "scores.html")
	require.NoError(t, json.Unmarshal([]byte(succeeds(t, "eval", "--weights", weights, "--data", data, "--json", "--report", page)), &got))
	require.Equal(t, 3, got.Pairs)
	require.InDelta(t, (got.Each[0].EPE+got.Each[1].EPE+got.Each[2].EPE)/3, got.EPE, 1e-9)
	require.Contains(t, string(contents(t, page)), "<td>000002</td>")
	require.Regexp(t, `^ +EPE .* Fl-all +pair\n.*% +000002\n.*% +overall \(1\)\n$`, succeeds(t, "eval", "--weights", weights, "--data", data, "--split", "validation"))

	succeeds(t, "predict", "--weights", weights, filepath.Join(data, "training/image_2"), "--out", filepath.Join(dir, "all"), "--format", "pfm")
	for i, pair := range got.Each {
		want, err := flow.Score(readField(t, dir, "all", pair.Name+"_10.pfm"), readField(t, kittiFile(data, "flow_occ", i, 10)))
		require.NoError(t, err)
		require.Equal(t, want, pair.Metrics)
		require.Equal(t, (61+i)*45*2/3, pair.Pixels)
	}

	one := []string{"predict", "--weights", weights, kittiFile(data, "image_2", 0, 10), kittiFile(data, "image_2", 0, 11), "--out", filepath.Join(dir, "one.PNG")}
	succeeds(t, append(one, "--format", "kitti")...)
	require.InDeltaSlice(t, readField(t, dir, "all/000000_10.pfm").UV, readField(t, dir, "one.PNG").UV, 1.0/128)
	succeeds(t, one...)
	_, err := flow.ReadField(filepath.Join(dir, "one.PNG"))
	require.ErrorContains(t, err, "ordinary picture")
}

func TestBadInputIsNamedInOneLine(t *testing.T) {
	data, weights, dir := writeKITTI(t, 2), untrained(t), t.TempDir()
	a, b, wider := kittiFile(data, "image_2", 0, 10), kittiFile(data, "image_2", 0, 11), kittiFile(data, "image_2", 1, 11)
	frames, out, cut := filepath.Dir(a), filepath.Join(dir, "out.flo"), filepath.Join(dir, "cut.png")
	require.NoError(t, os.WriteFile(cut, contents(t, b)[:500], 0o644))
	for message, args := range map[string][]string{
		wider + " is 62x45":              {a, wider, "--out", out},
		cut + ": the file is cut off":    {a, cut, "--out", out},
		b + ": the flow would overwrite": {a, b, "--out", b},
		a + ": the flow would overwrite": {frames, "--out", frames, "--format", "png"},
		"out.gif":                        {a, b, "--out", "out.gif"},
		"ends in .png":                   {a, b, "--out", out, "--format", "kitti"},
		"needs a second frame":           {a, "--out", out},
		"--out is a folder":              {frames, "--out", out},
		`no device "abacus"`:             {a, b, "--out", out, "--device", "abacus"},
		"float16":                        {a, b, "--out", out, "--precision", "float16"},
	} {
		failsWith(t, message, append([]string{"predict", "--weights", weights}, args...)...)
		require.NoFileExists(t, out)
	}
	failsWith(t, cut+": not a safetensors file", "eval", "--weights", cut, "--data", data)
	failsWith(t, "ends in .html", "eval", "--weights", weights, "--data", data, "--report", weights)

	require.NoError(t, os.Remove(b))
	failsWith(t, b, "eval", "--weights", weights, "--data", data)
	failsWith(t, b, "train", "--data", data, "--out", filepath.Join(dir, "run"))
	failsWith(t, a+" has no frame before or after it", "predict", "--weights", weights, frames, "--out", filepath.Join(dir, "run"))
	require.NoDirExists(t, filepath.Join(dir, "run"))
}
