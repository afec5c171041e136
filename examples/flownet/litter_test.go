//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A kill cannot leave litter in a folder where nothing is ever created, and creating a file changes a folder's time.
func TestNoCommandWritesInTheTemporaryFolder(t *testing.T) {
	data, weights, dir, temporary := writeKITTI(t, 2), untrained(t), t.TempDir(), t.TempDir()
	longAgo := time.Unix(1e9, 0)
	require.NoError(t, os.Chtimes(temporary, longAgo, longAgo))
	t.Setenv("TMPDIR", temporary)
	for _, args := range [][]string{
		{"predict", "--weights", weights, filepath.Join(data, "training/image_2"), "--out", dir},
		{"eval", "--weights", weights, "--data", data, "--report", filepath.Join(dir, "scores.html")},
		{"export", "--weights", weights, "--size", "32", "--out", filepath.Join(dir, "model.onnx")},
		small(data, dir, "1"),
	} {
		succeeds(t, args...)
		info, err := os.Stat(temporary)
		require.NoError(t, err)
		require.Equal(t, longAgo.Unix(), info.ModTime().Unix(), args[0])
	}
}
