// Package sequence sorts the names of frames into sequences, as a person would.
//
// A name is text with numbers in it. Names with the same text belong together, and one of the numbers in
// which they differ tells the time. It may be a counter, a decimal, or a date or clock time of several
// numbers. The other numbers, such as a shot's or a camera's, tell sequences apart.
package sequence

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Error says why the frames have no clear order.
type Error struct {
	File    string // the frame that it is about, which may be missing
	Problem string // the rest of a sentence about that frame
}

func (e *Error) Error() string { return e.File + " " + e.Problem }

// Sort returns the sequences that the files make, each in order and of two frames or more. Its error is an [*Error].
func Sort(files []string) ([][]string, error) {
	names, err := parseAll(files)
	if err != nil {
		return nil, err
	}
	groups := groupBy(names, name.pattern)
	isLone := func(group []name) bool { return len(group) == 1 }
	if len(names) > 1 && (len(groups) == len(names) || slices.ContainsFunc(groups, isLone) && countsByFirstNumber(names)) {
		// The names have labels or hashes of their own, so they make one sequence.
		slices.SortStableFunc(names, compareNatural)
		return filesOf([][]name{names})
	}
	var sequences [][]name
	for _, group := range groups {
		found, err := sortAlike(group)
		if err != nil {
			return nil, err
		}
		sequences = append(sequences, found...)
	}
	return filesOf(sequences)
}

func filesOf(sequences [][]name) (files [][]string, err error) {
	for _, names := range sequences {
		if len(names) == 1 {
			return nil, &Error{names[0].file, "has no frame before or after it"}
		}
		var sequence []string
		for i, n := range names {
			if i > 0 && compareNatural(names[i-1], n) == 0 {
				return nil, &Error{names[i-1].file, "and " + n.file + " are the same frame twice"}
			}
			sequence = append(sequence, n.file)
		}
		files = append(files, sequence)
	}
	return files, nil
}

// groupBy returns the groups of names that have equal keys, in the order of those keys.
func groupBy(names []name, key func(name) string) (groups [][]name) {
	byKey := map[string][]name{}
	for _, n := range names {
		byKey[key(n)] = append(byKey[key(n)], n)
	}
	for _, k := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[k])
	}
	return groups
}

// countsByFirstNumber reports whether all names start with the same text and then a counter that has no gap or repeat.
func countsByFirstNumber(names []name) bool {
	for _, n := range names {
		if len(n.numbers) == 0 || n.texts[0] != names[0].texts[0] {
			return false
		}
	}
	return countsByOnes(slices.SortedFunc(slices.Values(names), compareNatural), 0)
}

// countsByOnes reports whether that number grows by one from each name to the next.
func countsByOnes(sorted []name, number int) bool {
	for i, n := range sorted[1:] {
		if !n.numbers[number].follows(sorted[i].numbers[number]) {
			return false
		}
	}
	return true
}

// sortAlike makes sequences of names that differ only in their numbers.
func sortAlike(names []name) (sequences [][]name, err error) {
	slices.SortStableFunc(names, compareNatural)
	names = splitDottedCounters(names)
	fields := varyingFields(names)
	if len(fields) == 0 {
		return [][]name{names}, nil
	}
	at, err := timeField(names, fields)
	if err != nil {
		return nil, err
	}
	time := fields[at]
	// A field after the time, such as an exposure, tells sequences apart only if it must.
	var separating []field
	for i, f := range fields {
		if i != at && f.distinct < len(names) && (i < at || time.distinct < len(names) || f.isLabelled(sequenceWords)) {
			separating = append(separating, f)
		}
	}
	sequences = groupBy(names, func(n name) string {
		var key strings.Builder
		for _, f := range separating {
			key.WriteString(f.key(n))
		}
		return key.String()
	})
	for i, sequence := range sequences {
		slices.SortStableFunc(sequence, time.compare)
		sequences[i] = unwrapMidnight(sequence, time)
		if missing := firstMissing(sequences[i], time); missing != "" {
			return nil, &Error{missing, "is missing from its sequence"}
		}
	}
	return sequences, nil
}

// firstMissing names the first frame that a sequence lacks, if its time is a counter that grows by one anywhere.
// Timestamps have no gaps, since cameras do not keep an exact rate.
func firstMissing(sequence []name, time field) (file string) {
	if time.first != time.last {
		return ""
	}
	byOnes := false
	for i, next := range sequence[1:] {
		previous := sequence[i]
		from, to := previous.numbers[time.first], next.numbers[time.first]
		switch {
		case !from.isCounter():
			return ""
		case to.follows(from):
			byOnes = true
		case file == "" && from.compare(to) < 0 && !isCarry(from, to):
			file = previous.withNumber(time.first, fmt.Sprintf("%0*d", len(from.text), from.whole()+1))
		}
	}
	if !byOnes {
		return ""
	}
	return file
}
