package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// folder is a directory. Its methods take names with slashes, relative to it.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) has(name string) bool { return exists(f.path(name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// glob lists names in order. The folder's own path may hold any character.
func (f folder) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(string(f)), pattern) // It fails only on a bad pattern.
	return names
}

// subfolder returns the named subfolder, or f itself if it has none.
func (f folder) subfolder(name string) folder {
	if f.has(name) {
		return folder(f.path(name))
	}
	return f
}

// variants returns the folder that holds the variants of a data set, and those to use: all
// that it has, or just one if f is that variant's own folder.
func (f folder) variants(names ...string) (folder, []string) {
	if whole, err := filepath.Abs(string(f)); err == nil && slices.Contains(names, filepath.Base(whole)) {
		return folder(f.path("..")), []string{filepath.Base(whole)}
	}
	f = f.subfolder("training")
	return f, slices.DeleteFunc(names, func(name string) bool { return !f.has(name) })
}

func chairs(f folder) (pairs []Pair, err error) {
	f = f.subfolder("data")
	var stems []string
	for _, name := range f.glob("[0-9]*_*") {
		if stem, kind, _ := strings.Cut(name, "_"); kind == "img1.ppm" || kind == "img2.ppm" || kind == "flow.flo" {
			stems = append(stems, stem)
		}
	}
	for _, stem := range slices.Compact(stems) {
		pairs = append(pairs, Pair{Name: stem, Frame1: f.path(stem + "_img1.ppm"), Frame2: f.path(stem + "_img2.ppm"), Truth: f.path(stem + "_flow.flo")})
	}
	for _, name := range []string{chairsSplit, "../" + chairsSplit, "../../" + chairsSplit} {
		if len(pairs) > 0 && f.has(name) {
			return pairs, readSplit(f.path(name), pairs)
		}
	}
	return holdOut(pairs, byTruth), nil
}

func sintel(f folder) (pairs []Pair, err error) {
	f, passes := f.variants("clean", "final")
	truths := f.glob("flow/*/frame_*.flo")
	if len(truths) > 0 && len(passes) == 0 {
		return nil, fmt.Errorf("%s has Sintel's flow, but no frames in clean or final", f)
	}
	for _, pass := range passes {
		for _, truth := range truths {
			frame := strings.TrimSuffix(strings.TrimPrefix(truth, "flow/"), ".flo")
			scene, digits, _ := strings.Cut(frame, "/frame_")
			number, err := strconv.Atoi(digits)
			if err != nil {
				return nil, fmt.Errorf("%s is not named for a frame's number", f.path(truth))
			}
			pair := Pair{Name: pass + "/" + frame, Truth: f.path(truth)}
			pair.Frame1, pair.Frame2 = f.path(pair.Name+".png"), f.path(fmt.Sprintf("%s/%s/frame_%0*d.png", pass, scene, len(digits), number+1))
			if invalid := "invalid/" + frame + ".png"; f.has(invalid) {
				pair.Invalid = f.path(invalid)
			}
			pairs = append(pairs, pair)
		}
	}
	return holdOut(pairs, func(p Pair) string { return filepath.Dir(p.Truth) }), nil
}

func kitti(f folder) (pairs []Pair, err error) {
	f, truths := f.variants("flow_occ", "flow_noc")
	if len(truths) == 0 {
		return nil, nil
	}
	frames := "image_2/"
	if !f.has(frames) && f.has("colored_0") {
		frames = "colored_0/"
	}
	for _, truth := range f.glob(truths[0] + "/[0-9]*_10.png") {
		name := strings.TrimSuffix(path.Base(truth), "_10.png")
		pairs = append(pairs, Pair{Name: name, Frame1: f.path(frames + name + "_10.png"), Frame2: f.path(frames + name + "_11.png"), Truth: f.path(truth)})
	}
	return holdOut(pairs, byTruth), nil
}

func middlebury(f folder) (pairs []Pair, err error) {
	for _, truth := range f.glob("other-gt-flow/*/flow10.flo") {
		name := path.Base(path.Dir(truth))
		frames := "other-data/" + name
		pairs = append(pairs, Pair{Name: name, Frame1: f.path(frames + "/frame10.png"), Frame2: f.path(frames + "/frame11.png"), Truth: f.path(truth)})
	}
	return holdOut(pairs, byTruth), nil
}
