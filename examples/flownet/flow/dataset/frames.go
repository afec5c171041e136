package dataset

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/eddy/eddy/examples/flownet/internal/sequence"
)

// imageExtensions are those of the formats that [flow.ReadFrame] reads.
var imageExtensions = []string{".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".ppm", ".pgm", ".pnm"}

// Consecutive pairs each frame in a folder with the next, and names the pair for the first. There is no truth.
//
// Names that differ only in their numbers are put in the order of the one that tells the time: a counter, a decimal,
// a date or a clock time. Other numbers, such as a shot's or a camera's, separate sequences, and no pair spans two.
// If no two names are so alike, all make one sequence. A frame on its own is an error, and so are
// a gap in a counter that counts by ones, and names whose order a person could not tell.
func Consecutive(dir string) (pairs []Pair, err error) {
	names, err := filesIn(dir, imageExtensions...)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s holds no PNG, JPEG, TIFF, BMP, WebP, GIF or PPM frames", dir)
	}
	sequences, err := sequence.Sort(names)
	if unclear, ok := errors.AsType[*sequence.Error](err); ok {
		unclear.File = filepath.Join(dir, unclear.File)
	}
	for _, frames := range sequences {
		for i, next := range frames[1:] {
			name := strings.TrimSuffix(frames[i], filepath.Ext(frames[i]))
			pairs = append(pairs, Pair{Name: name, Frame1: filepath.Join(dir, frames[i]), Frame2: filepath.Join(dir, next)})
		}
	}
	return pairs, err
}
