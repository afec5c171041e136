package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// folderWith makes an awkwardly named folder of files, each given as NAME or NAME=CONTENTS, and returns a function giving paths in it.
func folderWith(t *testing.T, files ...string) func(name string) string {
	t.Helper()
	in := folder(filepath.Join(t.TempDir(), "my [data] set")).path
	for _, file := range files {
		name, contents, _ := strings.Cut(file, "=")
		require.NoError(t, os.MkdirAll(filepath.Dir(in(name)), 0o755))
		require.NoError(t, os.WriteFile(in(name), []byte(contents), 0o644))
	}
	return in
}

// requireFinds checks the pairs under each of the paths, given as "NAME: FRAME1, FRAME2, TRUTH" with a star if held out.
func requireFinds(t *testing.T, in func(string) string, paths []string, want ...string) {
	t.Helper()
	for _, path := range paths {
		pairs, err := Find(in(path))
		require.NoError(t, err)
		var got []string
		for _, p := range pairs {
			line := fmt.Sprintf("%s: %s, %s, %s%s", p.Name, p.Frame1, p.Frame2, p.Truth, map[bool]string{true: " *"}[p.HeldOut])
			got = append(got, strings.ReplaceAll(filepath.ToSlash(line), filepath.ToSlash(in("."))+"/", ""))
		}
		require.Equal(t, want, got, path)
	}
}

func TestMiddlebury(t *testing.T) {
	in := folderWith(t, "other-data/A [1]/frame10.png", "other-data/A [1]/frame11.png", "other-gt-flow/A [1]/flow10.flo",
		"other-data/NoTruth/frame10.png", "other-data/NoTruth/frame11.png", "README.txt")
	requireFinds(t, in, []string{"."}, "A [1]: other-data/A [1]/frame10.png, other-data/A [1]/frame11.png, other-gt-flow/A [1]/flow10.flo")
}

func TestFlyingChairs(t *testing.T) {
	in := folderWith(t, "data/00003_img1.ppm", "data/00003_img2.ppm", "data/00003_flow.flo",
		"data/00002_img1.ppm", "data/00002_img2.ppm", "data/00002_flow.flo", "data/._00002_flow.flo")
	const two, three = "00002: data/00002_img1.ppm, data/00002_img2.ppm, data/00002_flow.flo", "00003: data/00003_img1.ppm, data/00003_img2.ppm, data/00003_flow.flo"
	requireFinds(t, in, []string{".", "data"}, two, three+" *")

	require.NoError(t, os.WriteFile(in(chairsSplit), []byte("\ufeff1\r\n2\r\n1\r\n\r\n"), 0o644))
	requireFinds(t, in, []string{".", "data"}, two+" *", three)

	for contents, message := range map[string]string{"1\n2\n": "none for pair 00003", "1\n0\n1\n": `pair 2 is marked "0"`} {
		require.NoError(t, os.WriteFile(in(chairsSplit), []byte(contents), 0o644))
		_, err := Find(in("."))
		require.ErrorContains(t, err, in(chairsSplit))
		require.ErrorContains(t, err, message)
	}
}

func TestSintel(t *testing.T) {
	var files, want []string
	for _, pass := range []string{"clean", "final"} {
		for _, scene := range []string{"a", "b"} {
			first, second, truth := "training/"+pass+"/"+scene+"/frame_0009.png", "training/"+pass+"/"+scene+"/frame_0010.png", "training/flow/"+scene+"/frame_0009.flo"
			files = append(files, first, second, truth)
			want = append(want, fmt.Sprintf("%s/%s/frame_0009: %s, %s, %s%s", pass, scene, first, second, truth, map[string]string{"b": " *"}[scene]))
		}
	}
	in := folderWith(t, files...)
	requireFinds(t, in, []string{".", "training"}, want...)
	requireFinds(t, in, []string{"training/final"}, want[2:]...)
}

func TestKITTI(t *testing.T) {
	for _, frames := range []string{"training/image_2/000007", "training/colored_0/000007"} {
		in := folderWith(t, frames+"_10.png", frames+"_11.png", "training/flow_occ/000007_10.png", "training/flow_noc/000007_10.png")
		start := "000007: " + frames + "_10.png, " + frames + "_11.png, "
		requireFinds(t, in, []string{".", "training"}, start+"training/flow_occ/000007_10.png")
		requireFinds(t, in, []string{"training/flow_noc"}, start+"training/flow_noc/000007_10.png")
	}
}

func TestAMissingFileIsNamed(t *testing.T) {
	for missing, files := range map[string][]string{
		"00001_img2.ppm":                 {"00001_img1.ppm", "00001_flow.flo"},
		"00001_flow.flo":                 {"00001_img1.ppm", "00001_img2.ppm"},
		"clean/a/frame_0002.png":         {"clean/a/frame_0001.png", "flow/a/frame_0001.flo"},
		"training/image_2/000000_10.png": {"training/flow_noc/000000_10.png"},
		"other-data/A/frame11.png":       {"other-data/A/frame10.png", "other-gt-flow/A/flow10.flo"},
		"b.png":                          {"pairs.txt=a.png b.png c.flo", "a.png", "c.flo"},
	} {
		in := folderWith(t, files...)
		_, err := Find(in("."))
		require.ErrorIs(t, err, fs.ErrNotExist)
		require.ErrorContains(t, err, in(missing))
	}
}

func TestAFolderOfSomethingElse(t *testing.T) {
	for _, dir := range []string{folderWith(t, "notes.txt=hello")("."), t.TempDir()} {
		_, err := Find(dir)
		require.ErrorContains(t, err, dir+" is not laid out as")
	}
}

func TestEveryTwentiethIsHeldOut(t *testing.T) {
	var pairs []Pair
	for i := range 45 {
		pairs = append(pairs, Pair{Truth: fmt.Sprintf("%02d", i)})
	}
	training, validation := Split(holdOut(pairs, byTruth))
	require.Len(t, training, 42)
	require.Equal(t, []Pair{pairs[4], pairs[24], pairs[44]}, validation)
}

func TestReadMasksInvalidPixelsAndChecksSizes(t *testing.T) {
	const frame = "=P5 2 1 255\n\x00\xff"
	in := folderWith(t, "clean/a/frame_0001.png"+frame, "clean/a/frame_0002.png"+frame, "invalid/a/frame_0001.png"+frame, "flow/a/frame_0001.flo")
	pairs, err := Find(in("."))
	require.NoError(t, err)
	require.NoError(t, flow.WriteField(pairs[0].Truth, flow.NewField(2, 1)))
	e, err := pairs[0].Read()
	require.NoError(t, err)
	require.Equal(t, []float32{0, flow.Unknown, 0, flow.Unknown}, e.Truth.UV)

	require.NoError(t, flow.WriteField(pairs[0].Truth, flow.NewField(1, 2)))
	_, err = pairs[0].Read()
	require.ErrorContains(t, err, pairs[0].Truth+" is 1x2, but its frame")
}

func TestConsecutive(t *testing.T) {
	for files, want := range map[string]string{
		"f8.png f9.PNG f10.jpg .f1.png notes.txt":       "f8.png>f9.PNG f9.PNG>f10.jpg",
		"0_10.png 0_11.png 1_10.png 1_11.png":           "0_10.png>0_11.png 1_10.png>1_11.png",
		"1_left.png 1_right.png 2_left.png 2_right.png": "1_left.png>2_left.png 1_right.png>2_right.png",
		"a.png b.png c.png":                             "a.png>b.png b.png>c.png",
		"100.png 133.png 167.png":                       "100.png>133.png 133.png>167.png",
	} {
		pairs, err := Consecutive(folderWith(t, strings.Fields(files)...)("."))
		require.NoError(t, err)
		var got []string
		for _, p := range pairs {
			got = append(got, filepath.Base(p.Frame1)+">"+filepath.Base(p.Frame2))
		}
		require.Equal(t, strings.Fields(want), got)
	}
	for files, named := range map[string]string{
		"f001.png f003.png f004.png": "f002.png",
		"0_10.png 0_11.png 1_10.png": "1_10.png",
		"f1.png f1.jpg f2.png":       "f1.jpg",
		"a.png":                      "a.png",
		"notes.txt":                  ".",
	} {
		in := folderWith(t, strings.Fields(files)...)
		_, err := Consecutive(in("."))
		require.ErrorContains(t, err, in(named))
	}
}
