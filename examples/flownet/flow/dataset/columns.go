package dataset

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cell is a path in a list, with its column's heading as lower-case words, if it has one.
type cell struct{ path, heading string }

var (
	wordBoundary = regexp.MustCompile(`([a-z])([A-Z0-9])|([A-Z])([0-9])`)
	punctuation  = regexp.MustCompile(`[^a-z0-9+-]+|([a-z]{2})-`)
)

// spaced turns "prevFrame_2" into "prev frame 2". It keeps the sign of "t-1".
func spaced(heading string) string {
	return punctuation.ReplaceAllString(strings.ToLower(wordBoundary.ReplaceAllString(heading, "$1$3 $2$4")), "$1 ")
}

func anyOf(words string) *regexp.Regexp { return regexp.MustCompile(`\b(` + words + `)\b`) }

// What headings call the columns.
var (
	flowWords    = anyOf(`flow|flo|truth|groundtruth|gt|label|motion|uv`)
	frameWords   = anyOf(`frame|image|img|im|picture|photo|rgb|t|current|cur`)
	earlierWords = anyOf(`first|prev|previous|before|earlier|old|source|src|from|start|reference|ref|left|a`)
	laterWords   = anyOf(`second|next|after|later|new|target|tgt|dst|dest|destination|to|end|right|b`)
	otherWords   = anyOf(`mask|occ|occlusions?|valid|invalid|depth|disp|disparity|seg|segmentation|thumb|thumbnail|preview|back|backward|bwd|bw|reverse|pred|predicted|prediction`)
	signedNumber = regexp.MustCompile(`[-+]?\d+`)
)

// header is the line of a list that names its columns.
type header struct {
	all     []string
	ofFiles []string // those that are known to name a file
}

// findHeader returns the last line above the first pair that reads as a header, if one does.
func findHeader(preamble []string, delimiter rune) header {
	for _, line := range slices.Backward(preamble) {
		var h header
		for _, text := range splitRow(strings.TrimLeft(line, "# "), delimiter) {
			heading := spaced(text)
			h.all = append(h.all, heading)
			matches := func(words *regexp.Regexp) bool { return words.MatchString(heading) }
			if slices.ContainsFunc([]*regexp.Regexp{flowWords, frameWords, earlierWords, laterWords, otherWords}, matches) {
				h.ofFiles = append(h.ofFiles, heading)
			}
		}
		// Any sentence splits into words at its spaces, so then the flow's heading must be among them.
		if len(h.ofFiles) >= 2 && (delimiter != ' ' || len(h.ofFiles) >= 3 && slices.ContainsFunc(h.all, flowWords.MatchString)) {
			return h
		}
	}
	return header{}
}

// headingsOf returns the headings of some columns in a row of that many cells, or nil if the header does not fit the row.
func (h header) headingsOf(columns []int, cells int) (headings []string) {
	all := h.all
	switch {
	case len(all) == cells:
	case len(h.ofFiles) == len(columns):
		return h.ofFiles
	case len(all) == cells-1: // R, and pandas' printed tables, give the index column no heading.
		all = append([]string{""}, all...)
	default:
		return nil
	}
	for _, column := range columns {
		headings = append(headings, all[column])
	}
	return headings
}

func (c cell) hasFlowExtension() bool {
	return slices.Contains([]string{".flo", ".pfm"}, strings.ToLower(path.Ext(c.path)))
}

// time orders two frames by their headings. It is 0 for a heading that does not say, such as "current".
func (c cell) time() int {
	if number, err := strconv.Atoi(signedNumber.FindString(c.heading)); err == nil {
		return number
	}
	switch {
	case earlierWords.MatchString(c.heading):
		return -1
	case laterWords.MatchString(c.heading):
		return 1
	}
	return 0
}

// choosePaths picks the first frame, the second frame and the flow out of a line's paths.
func choosePaths(cells []cell) (paths [3]string, err error) {
	if len(cells) < 3 {
		return paths, errors.New("should name two frames and their flow, each with its extension")
	}
	// Each test narrows the candidates down, unless it would leave too few.
	prefer := func(candidates []cell, least int, test func(cell) bool) []cell {
		if passed := slices.DeleteFunc(slices.Clone(candidates), func(c cell) bool { return !test(c) }); len(passed) >= least {
			return passed
		}
		return candidates
	}
	isOther := func(c cell) bool { return otherWords.MatchString(c.heading) }
	flows := prefer(cells, 1, cell.hasFlowExtension)
	flows = prefer(flows, 1, func(c cell) bool { return flowWords.MatchString(c.heading) })
	flows = prefer(flows, 1, func(c cell) bool { return !isOther(c) })
	flows = prefer(flows, 1, func(c cell) bool { return !frameWords.MatchString(c.heading) })
	if len(cells) == 3 {
		flows = flows[len(flows)-1:]
	}
	at := slices.Index(cells, flows[0])
	frames := slices.Delete(slices.Clone(cells), at, at+1)
	frames = prefer(frames, 2, func(c cell) bool { return !c.hasFlowExtension() && !isOther(c) })
	frames = prefer(frames, 2, func(c cell) bool { return frameWords.MatchString(c.heading) || c.time() != 0 })
	if at == 2 && !slices.ContainsFunc(cells, func(c cell) bool { return c.heading != "" }) {
		frames = cells[:2] // The usual order, with further files after it.
	}
	if len(flows) != 1 || len(frames) != 2 {
		return paths, errors.New("should name just two frames and their flow, or have columns headed frame1, frame2 and flow")
	}
	if flowWords.MatchString(frames[0].heading+" "+frames[1].heading) && !frameWords.MatchString(frames[0].heading) {
		frames[0].heading, frames[1].heading = "", "" // They were the words of a title, not headings.
	}
	slices.SortStableFunc(frames, func(a, b cell) int { return cmp.Compare(a.time(), b.time()) })
	return [3]string{frames[0].path, frames[1].path, flows[0].path}, nil
}
