package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/safetensors"
	"github.com/eddy/eddy/train"
)

// small is the arguments of a quick run on a data set.
func small(data, dir, steps string, more ...string) []string {
	return append([]string{"train", "--data", data, "--out", dir, "--steps", steps, "--crop", "40x32", "--batch", "2"}, more...)
}

func records(t *testing.T, dir string) []train.Record {
	records, err := train.Folder{Dir: dir}.Records()
	require.NoError(t, err)
	for _, r := range records {
		delete(r, "time")
		delete(r, "seconds")
	}
	return records
}

func requireSameRun(t *testing.T, want, got string) {
	t.Helper()
	for _, name := range []string{train.WeightsFile, train.LastFile, train.BestFile} {
		require.True(t, slices.Equal(contents(t, want, name), contents(t, got, name)), name)
	}
	require.Equal(t, records(t, want), records(t, got))
}

func TestTrainingOnGeneratedPairsLearns(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	out, progress, err := flownet(t.Context(), "train", "--out", dir, "--steps", "100", "--validation-pairs", "3")
	require.NoError(t, err)
	require.Regexp(t, `loss [\d.]+ +validation epe [\d.]+ 100%.*steps/`, progress)
	require.Contains(t, out, "100 of 100 steps")
	log := records(t, dir)
	require.Less(t, log[len(log)-1][validationEPE], log[0][validationEPE]/2)
	_, err = flow.ReadFrame(filepath.Join(dir, sheetName))
	require.NoError(t, err)
	require.Contains(t, string(contents(t, dir, reportName)), "generated pair 3")
}

func TestGeneratedSamplesAreTheGeneratorsOwn(t *testing.T) {
	sample, err := settings{Seed: 99, Crop: size{9, 7}, Augment: true}.source(nil)(13)
	require.NoError(t, err)
	first, second, truth := scenes().Pair(13, 9, 7)
	for i, want := range [][]float32{first.Pix, second.Pix, truth.UV, slices.Repeat([]float32{1}, 9*7)} {
		require.Equal(t, want, sample[i].Data())
	}
}

func TestWhatIsTrainedAndValidatedOn(t *testing.T) {
	kitti, chairs := writeKITTI(t, 2), t.TempDir()
	for _, name := range []string{"1_img1.ppm", "1_img2.ppm", "1_flow.flo", "2_img1.ppm", "2_img2.ppm", "2_flow.flo", "FlyingChairs_train_val.txt"} {
		require.NoError(t, os.WriteFile(filepath.Join(chairs, name), []byte("2\n1\n"), 0o644))
	}
	for want, s := range map[string]settings{
		"000000 | 000001":           {Data: kitti},
		"000000 000001 | 1":         {Data: kitti, Validation: chairs},
		"2 | 1":                     {Data: chairs},
		"2 | 000000 000001":         {Data: chairs, Validation: kitti},
		"| 000000":                  {Validation: kitti, ValidationPairs: 1},
		"000000 | generated pair 1": {Data: writeKITTI(t, 1), ValidationPairs: 1},
	} {
		m, err := s.findData()
		require.NoError(t, err)
		var names []string
		for _, q := range slices.Concat(testPairsOf(m.pairs), []testPair{{name: "|"}}, m.validation) {
			names = append(names, q.name)
		}
		require.Equal(t, want, strings.Join(names, " "))
	}
}

func TestFineTuning(t *testing.T) {
	data, first, second := writeKITTI(t, 3), t.TempDir(), t.TempDir()
	succeeds(t, small(data, first, "4", "--seed", "7")...)
	weights := filepath.Join(first, train.LastFile)
	succeeds(t, small(data, second, "1", "--weights", weights, "--no-augment")...)
	before, after := records(t, first), records(t, second)
	require.Equal(t, before[len(before)-1][validationEPE], after[0][validationEPE])
	var stored [2]settings
	for i, dir := range []string{first, second} {
		require.NoError(t, train.Folder{Dir: dir}.Settings(&stored[i]))
	}
	require.Equal(t, stored[0].Rate/10, stored[1].Rate)

	require.NoError(t, os.Remove(filepath.Join(first, reportName)))
	require.Contains(t, succeeds(t, "report", first), "4 of 4 steps")
	require.Contains(t, string(contents(t, first, reportName)), "<td>--seed</td><td>7</td>")

	failsWith(t, "--force would delete", small(data, first, "1", "--weights", weights, "--force")...)
	failsWith(t, "not of flownets", small(data, t.TempDir(), "1", "--weights", weights, "--model", "flownets")...)
}

func TestResumeKeepsTheRunsSettings(t *testing.T) {
	data, want, dir := writeKITTI(t, 3), t.TempDir(), t.TempDir()
	succeeds(t, small(data, want, "5", "--seed", "0", "--no-augment")...)

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := flownet(interrupted, small(data, dir, "5", "--seed", "0", "--no-augment")...)
	require.ErrorIs(t, err, train.ErrInterrupted)
	require.FileExists(t, filepath.Join(dir, train.WeightsFile))

	resume := []string{"train", "--resume", "--out", dir}
	for message, flags := range map[string][]string{
		"--steps 6 contradicts the run, which has 5": {"--steps", "6"},
		"--seed 1 contradicts":                       {"--seed", "1"},
		"--augment true contradicts":                 {"--augment"},
		`--precision "tf32" contradicts`:             {"--precision", "tf32"},
		`no device "abacus"`:                         {"--device", "abacus"},
		"can't be used together":                     {"--force"},
	} {
		failsWith(t, message, append(resume, flags...)...)
	}
	failsWith(t, "holds a run already", small(data, dir, "5")...)
	t.Chdir(data)
	succeeds(t, append(resume, "--data", ".", "--crop", "40×32", "--save-every", "2")...)
	requireSameRun(t, want, dir)

	require.NoError(t, os.Remove(kittiFile(data, "flow_occ", 0, 10)))
	failsWith(t, "pairs have been added, removed or moved", resume...)
	succeeds(t, small(data, dir, "1", "--force")...)
	require.Len(t, records(t, dir), 2)
}

func TestARunThatDivergesKeepsAGoodCheckpoint(t *testing.T) {
	dir := t.TempDir()
	failsWith(t, "step 0 is saved", small(writeKITTI(t, 2), dir, "50", "--rate", "1e30", "--save-every", "1")...)
	for _, name := range []string{train.LastFile, train.WeightsFile, train.BestFile} {
		file, err := safetensors.Read(filepath.Join(dir, name))
		require.NoError(t, err)
		for name, value := range file.Tensors {
			require.True(t, value.IsFinite(), name)
		}
	}
}

func TestBadTrainingFlags(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	for message, flags := range map[string][]string{
		`no model "resnet"`:  {"--model", "resnet"},
		"sides from 1":       {"--crop", "0x5"},
		"--rate must be":     {"--rate", "NaN"},
		"--batch":            {"--batch=-1"},
		`no device "abacus"`: {"--device", "abacus"},
		"no run to resume":   {"--resume"},
	} {
		failsWith(t, message, append([]string{"train", "--out", dir}, flags...)...)
		require.NoDirExists(t, dir)
	}
	failsWith(t, "needs the run's folder", "train", "--resume")
	failsWith(t, "not a directory", "train", "--out", filepath.Join(untrained(t), "run"))
}
