package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// numbered is a frame's file name, taken apart at the last number before its extension.
type numbered struct {
	file, prefix, digits, suffix string
	number                       uint64
}

func numberedOf(file string) numbered {
	name := stem(file)
	end := strings.LastIndexAny(name, "0123456789") + 1
	prefix := strings.TrimRight(name[:end], "0123456789")
	number, _ := strconv.ParseUint(name[len(prefix):end], 10, 64)
	return numbered{file, prefix, name[len(prefix):end], name[end:], number}
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

// Consecutive pairs each frame in a folder with the next, and names the pair for the first. There is no truth.
//
// Names that differ only in their last number make a sequence, and no pair spans two. If no two names are so
// alike, all make one. A frame on its own is an error, and so is a gap in a sequence that counts by ones.
func Consecutive(dir string) (pairs []Pair, err error) {
	names, err := filesIn(dir, ".png", ".jpg", ".jpeg", ".ppm", ".pgm", ".pnm")
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s holds no PNG, JPEG or PPM frames", dir)
	}
	for _, frames := range sequences(names) {
		if len(frames) == 1 {
			return nil, fmt.Errorf("%s has no frame before or after it", filepath.Join(dir, frames[0].file))
		}
		if gap := firstGap(frames); gap != "" {
			return nil, fmt.Errorf("%s is missing from its sequence", filepath.Join(dir, gap))
		}
		for i, next := range frames[1:] {
			pair := Pair{Name: stem(frames[i].file), Frame1: filepath.Join(dir, frames[i].file), Frame2: filepath.Join(dir, next.file)}
			if pair.Name == stem(next.file) {
				return nil, fmt.Errorf("%s and %s are the same frame twice", pair.Frame1, pair.Frame2)
			}
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

func bySequence(a, b numbered) int {
	return cmp.Or(strings.Compare(a.prefix, b.prefix), strings.Compare(a.suffix, b.suffix))
}

func sequences(names []string) (found [][]numbered) {
	var all []numbered
	for _, name := range names {
		all = append(all, numberedOf(name))
	}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b numbered) int {
		return cmp.Or(bySequence(a, b), cmp.Compare(a.number, b.number))
	})
	for i, frame := range sorted {
		if i == 0 || bySequence(sorted[i-1], frame) != 0 {
			found = append(found, nil)
		}
		found[len(found)-1] = append(found[len(found)-1], frame)
	}
	if len(found) == len(all) {
		return [][]numbered{all}
	}
	return found
}

// firstGap names the first frame that a sequence lacks, if it counts by ones anywhere.
func firstGap(frames []numbered) (name string) {
	byOnes := false
	for i, next := range frames[1:] {
		switch f := frames[i]; {
		case bySequence(f, next) != 0:
			return ""
		case next.number == f.number+1:
			byOnes = true
		case next.number > f.number && name == "":
			name = fmt.Sprintf("%s%0*d%s%s", f.prefix, len(f.digits), f.number+1, f.suffix, filepath.Ext(f.file))
		}
	}
	if !byOnes {
		return ""
	}
	return name
}
