// Package dataset finds the pairs of an optical-flow data set, and reads them.
package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// Pair names one example of a data set and gives the paths of its files.
type Pair struct {
	Name, Frame1, Frame2, Truth string
	Invalid                     string // a picture that is white where the truth does not count, if there is one
	HeldOut                     bool   // it is for validation, not for training
	Reserved                    bool   // the data set's own split file holds it out, so it is never trained on
}

// Example is two frames and the true flow between them, all of one size.
type Example struct {
	Frame1, Frame2 flow.Frame
	Truth          flow.Field
}

// Find lists the pairs of a FlyingChairs, Sintel, KITTI or Middlebury folder, of a file list, or
// of a folder that holds one list. It fails if there is none, or if one lacks a file.
//
// FlyingChairs' split file says which pairs are held out. Elsewhere every twentieth is, from the
// last one back, with a Sintel scene counting as one; nothing is if that would leave none to train on.
func Find(path string) ([]Pair, error) {
	pairs, err := find(path)
	if err != nil {
		return nil, err
	}
	for _, pair := range pairs {
		for _, file := range []string{pair.Frame1, pair.Frame2, pair.Truth} {
			if _, err := os.Stat(file); err != nil {
				return nil, fmt.Errorf("pair %s is incomplete: %w", pair.Name, err)
			}
		}
	}
	return pairs, nil
}

func find(path string) ([]Pair, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readList(path)
	}
	lists, err := filesIn(path, ".txt", ".csv", ".tsv", ".list")
	if err != nil {
		return nil, err
	}
	for _, layout := range []func(folder) ([]Pair, error){chairs, sintel, kitti, middlebury} {
		if pairs, err := layout(folder(path)); len(pairs) > 0 || err != nil {
			return pairs, err
		}
	}
	const unknown = "is not laid out as FlyingChairs, Sintel, KITTI or Middlebury"
	if len(lists) != 1 {
		return nil, fmt.Errorf("%s %s, and holds %d file lists where one would do", path, unknown, len(lists))
	}
	pairs, err := readList(filepath.Join(path, lists[0]))
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", path, unknown, err)
	}
	return pairs, nil
}

// filesIn lists a folder's files that are not hidden and have one of the extensions, in either case.
func filesIn(dir string, extensions ...string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		for _, extension := range extensions {
			if name := entry.Name(); name[0] != '.' && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), extension) {
				names = append(names, name)
			}
		}
	}
	return names, err
}

// Read reads the pair's files.
func (p Pair) Read() (e Example, err error) {
	if e.Frame1, e.Frame2, err = flow.ReadFrames(p.Frame1, p.Frame2); err != nil {
		return Example{}, err
	}
	// checkRead passes on the error from reading a file, or else checks that the file has the frames' size.
	checkRead := func(path string, width, height int, err error) error {
		if err == nil && (width != e.Frame1.Width || height != e.Frame1.Height) {
			return fmt.Errorf("%s is %dx%d, but its frame %s is %dx%d", path, width, height, p.Frame1, e.Frame1.Width, e.Frame1.Height)
		}
		return err
	}
	e.Truth, err = flow.ReadField(p.Truth)
	if err := checkRead(p.Truth, e.Truth.Width, e.Truth.Height, err); err != nil {
		return Example{}, err
	}
	if p.Invalid == "" {
		return e, nil
	}
	invalid, err := flow.ReadFrame(p.Invalid)
	if err := checkRead(p.Invalid, invalid.Width, invalid.Height, err); err != nil {
		return Example{}, err
	}
	for i, value := range invalid.Pix[:invalid.Width*invalid.Height] {
		if value > 0.5 {
			e.Truth.Set(i, flow.Unknown, flow.Unknown)
		}
	}
	return e, nil
}
