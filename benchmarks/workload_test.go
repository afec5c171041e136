package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkWorkloads runs the standard set under go test, whose -cpuprofile looks inside the kernels.
func BenchmarkWorkloads(b *testing.B) {
	all, err := chooseWorkloads("", nil)
	require.NoError(b, err)
	for _, w := range all {
		b.Run(w.Name, func(b *testing.B) {
			step, _, err := w.prepare()
			require.NoError(b, err)
			for require.NoError(b, step()); b.Loop(); {
				require.NoError(b, step())
			}
		})
	}
}

func TestWorkloadsAreChosenByNameOrByItsStart(t *testing.T) {
	for name, want := range map[string]int{"conv-3x3": 1, "conv-3x3-": 2, "flownet": 4} {
		chosen, err := chooseWorkloads("", []string{name})
		require.NoError(t, err)
		require.Len(t, chosen, want)
	}
	_, err := chooseWorkloads("", []string{"resnet"})
	require.ErrorContains(t, err, `no workload "resnet"`)
}

func TestAFileOfWorkloadsRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "own.jsonl")
	line := `{"name": "w", "op": "warp", "mode": "backward", "attrs": {}, "inputs": {"x": [1, 3, 4, 5], "flow": [1, 2, 4, 5]}}`
	require.NoError(t, os.WriteFile(path, []byte(line+"\r\n\r\n"), 0o600))
	chosen, err := chooseWorkloads(path, nil)
	require.NoError(t, err)
	step, _, err := chosen[0].prepare()
	require.NoError(t, err)
	require.NoError(t, step())
	chosen[0].Mode = "train"
	_, _, err = chosen[0].prepare()
	require.ErrorContains(t, err, "only a network")
}
