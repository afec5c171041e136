package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/atomicfile"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/safetensors"
)

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func requireContents(t *testing.T, want, path string) {
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

// stalling says that the writing has begun, and then waits to be killed.
type stalling struct{}

func (stalling) Read([]byte) (int, error) {
	_, _ = os.Stderr.WriteString("!")
	return os.Stdin.Read(make([]byte, 1))
}

func TestTheNextSaveClearsWhatAKillLeaves(t *testing.T) {
	if testkit.IsChild() {
		require.NoError(t, atomicfile.Write("model", io.MultiReader(strings.NewReader("half"), stalling{})))
		return
	}
	dir, temporary := t.TempDir(), t.TempDir()
	require.NoError(t, atomicfile.WriteFile(filepath.Join(dir, "model"), []byte("earlier")))
	require.NoError(t, atomicfile.WriteFile(filepath.Join(dir, ".model123"), nil))
	child := testkit.Child(t)
	child.Dir, child.Env = dir, append(child.Env, "TMPDIR="+temporary)
	_, err := child.StdinPipe()
	require.NoError(t, err)
	begun, err := child.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	_, err = begun.Read(make([]byte, 1))
	require.NoError(t, err)

	atomicfile.Clean(dir)
	require.Len(t, namesIn(t, dir), 3, "the file of a writer that lives stays")
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	require.Empty(t, namesIn(t, temporary))

	require.NoError(t, safetensors.File{}.Write(filepath.Join(dir, "other")))
	require.Equal(t, []string{".model123", "model", "other"}, namesIn(t, dir))
	requireContents(t, "earlier", filepath.Join(dir, "model"))
}

func TestAFailedWriteLeavesTheEarlierFileAlone(t *testing.T) {
	dir, broken := t.TempDir(), errors.New("broken")
	path := filepath.Join(dir, strings.Repeat("n", 255))
	require.NoError(t, os.WriteFile(path, []byte("earlier"), 0o600))
	require.ErrorIs(t, atomicfile.Write(path, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken))), broken)
	requireContents(t, "earlier", path)
	require.Len(t, namesIn(t, dir), 1)

	require.NoError(t, atomicfile.WriteFile(path, []byte("later")))
	requireContents(t, "later", path)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	missing := filepath.Join(dir, "no folder", "file")
	err = atomicfile.WriteFile(missing, nil)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, missing)
}

func TestWritersAndCleanersShareAFolder(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 25 {
				atomicfile.Clean(dir)
				assert.NoError(t, atomicfile.WriteFile(filepath.Join(dir, "file"), []byte("whole")))
			}
		})
	}
	writers.Wait()
	require.Equal(t, []string{"file"}, namesIn(t, dir))
}
