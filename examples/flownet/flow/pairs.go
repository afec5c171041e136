package flow

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Pair names one example of a data set and gives the paths of its files.
type Pair struct {
	Name, Frame1, Frame2, Truth string
}

// layouts lists the data set folders that FindPairs recognises. Paths here are slash-separated
// and relative to the folder.
var layouts = []struct {
	dataSet   string
	truthGlob string
	pairFor   func(truth string) Pair
}{
	{"Middlebury", "other-gt-flow/*/flow10.flo", middleburyPair},
	{"FlyingChairs", "data/[0-9]*_flow.flo", chairsPair},
	{"FlyingChairs", "[0-9]*_flow.flo", chairsPair},
}

func middleburyPair(truth string) Pair {
	sequence := path.Base(path.Dir(truth))
	frames := "other-data/" + sequence
	return Pair{Name: sequence, Frame1: frames + "/frame10.png", Frame2: frames + "/frame11.png", Truth: truth}
}

func chairsPair(truth string) Pair {
	stem := strings.TrimSuffix(truth, "_flow.flo")
	return Pair{Name: path.Base(stem), Frame1: stem + "_img1.ppm", Frame2: stem + "_img2.ppm", Truth: truth}
}

// FindPairs lists, sorted by name, the pairs that have true flow in a Middlebury folder or in a
// FlyingChairs folder (its root or data/). It fails if there is none or if one lacks a frame.
func FindPairs(dir string) ([]Pair, error) {
	if _, err := os.ReadDir(dir); err != nil { // Glob would hide the reason.
		return nil, err
	}
	var lookedFor []string
	for _, layout := range layouts {
		truths, err := fs.Glob(os.DirFS(dir), layout.truthGlob)
		if err != nil {
			return nil, err
		}
		if len(truths) > 0 {
			return locatePairs(dir, truths, layout.pairFor)
		}
		lookedFor = append(lookedFor, fmt.Sprintf("%s (%s)", layout.truthGlob, layout.dataSet))
	}
	return nil, fmt.Errorf("no data set in %s: looked for %s", dir, strings.Join(lookedFor, ", "))
}

// locatePairs returns the pair of each truth file with its paths under dir, checking that they exist.
func locatePairs(dir string, truths []string, pairFor func(truth string) Pair) ([]Pair, error) {
	pairs := make([]Pair, len(truths))
	for i, truth := range truths {
		pair := pairFor(truth)
		for _, file := range []*string{&pair.Frame1, &pair.Frame2, &pair.Truth} {
			*file = filepath.Join(dir, filepath.FromSlash(*file))
			if _, err := os.Stat(*file); err != nil {
				return nil, fmt.Errorf("pair %s is incomplete: %w", pair.Name, err)
			}
		}
		pairs[i] = pair
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return strings.Compare(a.Name, b.Name) })
	return pairs, nil
}
