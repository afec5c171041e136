package flow

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// folderWith makes an awkwardly named folder of empty files, and returns a function giving paths in it.
func folderWith(t *testing.T, names ...string) func(name string) string {
	t.Helper()
	files := fstest.MapFS{}
	for _, name := range names {
		files[name] = &fstest.MapFile{}
	}
	dir := filepath.Join(t.TempDir(), "my [data] set")
	require.NoError(t, os.CopyFS(dir, files))
	return func(name string) string { return filepath.Join(dir, name) }
}

func TestFindPairsMiddlebury(t *testing.T) {
	in := folderWith(t, "other-data/A [1]/frame10.png", "other-data/A [1]/frame11.png", "other-gt-flow/A [1]/flow10.flo",
		"other-data/NoTruth/frame10.png", "other-data/NoTruth/frame11.png")
	pairs, err := FindPairs(in("."))
	require.NoError(t, err)
	require.Equal(t, []Pair{
		{"A [1]", in("other-data/A [1]/frame10.png"), in("other-data/A [1]/frame11.png"), in("other-gt-flow/A [1]/flow10.flo")},
	}, pairs)
}

func TestFindPairsFlyingChairs(t *testing.T) {
	in := folderWith(t, "data/00010_img1.ppm", "data/00010_img2.ppm", "data/00010_flow.flo",
		"data/00002_img1.ppm", "data/00002_img2.ppm", "data/00002_flow.flo", "data/._00002_flow.flo")
	for _, dir := range []string{".", "data"} {
		pairs, err := FindPairs(in(dir))
		require.NoError(t, err)
		require.Equal(t, []Pair{
			{"00002", in("data/00002_img1.ppm"), in("data/00002_img2.ppm"), in("data/00002_flow.flo")},
			{"00010", in("data/00010_img1.ppm"), in("data/00010_img2.ppm"), in("data/00010_flow.flo")},
		}, pairs)
	}
}

func TestFindPairsErrors(t *testing.T) {
	in := folderWith(t, "00001_img1.ppm", "00001_flow.flo", "other/notes.txt")
	_, err := FindPairs(in("."))
	require.ErrorContains(t, err, in("00001_img2.ppm"))

	_, err = FindPairs(in("missing"))
	require.ErrorIs(t, err, fs.ErrNotExist)

	for _, dir := range []string{in("other"), t.TempDir()} {
		_, err = FindPairs(dir)
		require.ErrorContains(t, err, dir+": looked for other-gt-flow/*/flow10.flo (Middlebury)")
	}
}
