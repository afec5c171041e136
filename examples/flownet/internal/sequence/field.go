package sequence

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// field is one quantity in names that are alike: a number, or the numbers from first to last of a timestamp.
type field struct {
	first, last int
	label       string // the text before it
	distinct    int    // how many values it has
}

func (f field) key(n name) string {
	var key strings.Builder
	for _, number := range n.numbers[f.first : f.last+1] {
		fmt.Fprintf(&key, "%30s ", number.value.RatString()) // The padding sorts integers by value.
	}
	return key.String()
}

func (f field) compare(a, b name) int {
	return slices.CompareFunc(a.numbers[f.first:f.last+1], b.numbers[f.first:f.last+1], number.compare)
}

func (f field) isLabelled(words *regexp.Regexp) bool { return words.MatchString(f.label) }

func endingIn(words string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^a-z])(` + words + `)[-_ =#.]*$`)
}

// The words that say what the number after them counts.
var (
	timeWords     = endingIn(`frame|frm|fr|f|time|timestamp|ts|t|tp|step|iter|iteration|tick`)
	imageWords    = endingIn(`image|img|im|pic|picture|photo|dsc`)
	sequenceWords = endingIn(`camera|cam|c|view|eye|sensor|channel|ch|z|slice|scene|shot|sequence|seq|clip|take|video|vid|v|run|pair|sample`)
	anyWord       = regexp.MustCompile(`[a-z]$`)
)

// varyingFields returns the fields in which sorted names differ.
func varyingFields(sorted []name) (fields []field) {
	for i := range sorted[0].numbers {
		if last := len(fields) - 1; i > 0 && continuesTimestamp(sorted, fields[last]) {
			fields[last].last = i
		} else {
			fields = append(fields, field{first: i, last: i, label: sorted[0].texts[i]})
		}
	}
	for i, f := range fields {
		fields[i].distinct = len(groupBy(sorted, f.key))
	}
	return slices.DeleteFunc(fields, func(f field) bool { return f.distinct == 1 })
}

// timeField returns the index of the field that orders the frames.
func timeField(names []name, fields []field) (int, error) {
	var candidates []int
	for i, f := range slices.Backward(fields) {
		// A number that is called a frame's is the time, unless a later number alone tells the frames apart.
		if f.isLabelled(timeWords) && (f.distinct == len(names) || !slices.ContainsFunc(candidates, func(j int) bool { return fields[j].distinct == len(names) })) {
			return i, nil
		}
		if !f.isLabelled(sequenceWords) {
			candidates = slices.Insert(candidates, 0, i)
		}
	}
	if len(candidates) == 0 {
		return len(fields) - 1, nil
	}
	// These are in order of preference: a field that no two frames share, a timestamp, and the last field.
	for _, i := range candidates {
		if fields[i].distinct == len(names) {
			return i, nil
		}
	}
	at := candidates[len(candidates)-1]
	last := fields[at]
	for _, i := range candidates {
		if f := fields[i]; isTimestamp(names, f) && f.distinct > last.distinct {
			return i, nil
		}
	}
	if len(candidates) == 1 || !last.isLabelled(anyWord) || last.isLabelled(imageWords) {
		return at, nil
	}
	// The last number is called something unknown, as in 0017_kinect2. A sequence has more frames than there are sequences.
	switch before := candidates[len(candidates)-2]; {
	case fields[before].distinct > last.distinct:
		return before, nil
	case fields[before].distinct < last.distinct:
		return at, nil
	}
	return 0, &Error{names[0].file, "has two numbers that could each count the frames: put each sequence in a folder of its own"}
}

// runs splits sorted names wherever a number before the given one changes.
func runs(sorted []name, number int) [][]name {
	return groupBy(sorted, field{first: 0, last: number - 1}.key)
}

// restarts reports whether a number is a counter that starts again from one value whenever an earlier number
// changes, as a frame's number does in each shot. It does not if it ever ends where wraps says that it overflows.
func restarts(sorted []name, at int, wraps func(number) bool) bool {
	all := runs(sorted, at)
	for i, run := range all {
		run = slices.CompactFunc(run, func(a, b name) bool { return a.numbers[at].compare(b.numbers[at]) == 0 })
		startsAlike := run[0].numbers[at].compare(all[0][0].numbers[at]) == 0
		if !startsAlike || !countsByOnes(run, at) || i < len(all)-1 && (len(run) < 2 || wraps(run[len(run)-1].numbers[at])) {
			return false
		}
	}
	return len(all) > 1
}
