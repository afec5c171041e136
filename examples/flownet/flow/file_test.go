package flow

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func tempFile(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// requireRejects checks that read fails on a missing file, on every proper prefix of valid, and on
// each key of bad with its value in the message, always naming the file.
func requireRejects[T any](t *testing.T, read func(string) (T, error), valid string, bad map[string]string) {
	t.Helper()
	rejects := func(path, message string) {
		_, err := read(path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, message)
	}
	rejects(filepath.Join(t.TempDir(), "missing"), "")
	for size := range len(valid) {
		rejects(tempFile(t, valid[:size]), "")
	}
	for contents, message := range bad {
		rejects(tempFile(t, contents), message)
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	path := tempFile(t, floMagic)
	require.NoError(t, os.Truncate(path, maxFileBytes+1))
	_, err := ReadField(path)
	require.ErrorContains(t, err, path+": the file is over the limit of 1024 MiB")
}
