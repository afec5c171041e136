package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/train"
)

func TestRAFTTrainsResumesAndTakesItsIterations(t *testing.T) {
	skipIfShort(t)
	data, dir := writeKITTI(t, 2), t.TempDir()
	succeeds(t, small(data, dir, "2", "--model", "raft-small", "--iterations", "2")...)
	succeeds(t, "train", "--out", dir, "--resume", "--iterations", "2")
	failsWith(t, "--iterations 3 contradicts the run, which has 2", "train", "--out", dir, "--resume", "--iterations", "3")

	eval := func(more ...string) []string {
		return append([]string{"eval", "--data", data, "--json", "--weights", filepath.Join(dir, train.WeightsFile)}, more...)
	}
	byDefault := succeeds(t, eval()...)
	require.Equal(t, byDefault, succeeds(t, eval("--iterations", "12")...))
	require.NotEqual(t, byDefault, succeeds(t, eval("--iterations", "2")...))
	failsWith(t, "RAFT takes 1 to 200 iterations, not 0", eval("--iterations", "0")...)
	failsWith(t, "only RAFT has iterations, and the model is cascade", "eval", "--data", data, "--iterations", "4")
}
