package sequence

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

const monthNames = "jan feb mar apr may jun jul aug sep oct nov dec"

var (
	month          = `(` + strings.ReplaceAll(monthNames, " ", "|") + `)[a-z]*`
	yearMonthDay   = regexp.MustCompile(`((?:19|20)\d\d)[-_. ]?` + month + `[-_. ]?(\d\d?)`)
	dayMonthYear   = regexp.MustCompile(`(\d\d?)[-_. ]?` + month + `[-_., ]*((?:19|20)\d\d)`)
	monthDayYear   = regexp.MustCompile(month + `[-_. ]?(\d\d?)[-_., ]+((?:19|20)\d\d)`)
	yearLast       = regexp.MustCompile(`(^|\D)(\d\d?)[-_.](\d\d?)[-_.]((?:19|20)\d\d)(\D|$)`)
	twelveHourTime = regexp.MustCompile(`(\d\d?)((?:[-_.:]\d\d){1,2}(?:[.,]\d+)?)[-_ \x{202f}]?([ap])m([^a-z]|$)`)
)

// withSortableTimes rewrites dates as year, month and day in numbers, and times of day on the 24-hour clock.
func withSortableTimes(files, stems []string) ([]string, error) {
	date := func(year, monthName, day string) string {
		return fmt.Sprintf("%s-%02d-%02d", year, strings.Index(monthNames, monthName)/4+1, atoi(day))
	}
	for i, stem := range stems {
		stem = replace(stem, yearMonthDay, func(m []string) string { return date(m[1], m[2], m[3]) })
		stem = replace(stem, dayMonthYear, func(m []string) string { return date(m[3], m[2], m[1]) })
		stem = replace(stem, monthDayYear, func(m []string) string { return date(m[3], m[1], m[2]) })
		stems[i] = replace(stem, twelveHourTime, func(m []string) string {
			hour := atoi(m[1]) % 12
			if m[3] == "p" {
				hour += 12
			}
			return fmt.Sprintf("%02d%s%s", hour, m[2], m[4])
		})
	}
	return withYearsFirst(files, stems)
}

// replace rewrites the first match of a pattern, from its groups.
func replace(text string, pattern *regexp.Regexp, with func(groups []string) string) string {
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return text
	}
	return strings.Replace(text, groups[0], with(groups), 1)
}

// withYearsFirst rewrites dates such as 31-01-2024, if every name has one. They may start with the day or the month.
func withYearsFirst(files, stems []string) ([]string, error) {
	var readings [][]string
	for _, dayAndMonth := range [][2]int{{2, 3}, {3, 2}} {
		var reading []string
		for _, stem := range stems {
			m := yearLast.FindStringSubmatch(stem)
			if m == nil {
				return stems, nil
			}
			date := fmt.Sprintf("%s-%02d-%02d", m[4], atoi(m[dayAndMonth[1]]), atoi(m[dayAndMonth[0]]))
			if _, err := time.Parse(time.DateOnly, date); err == nil {
				reading = append(reading, strings.Replace(stem, m[0], m[1]+date+m[5], 1))
			}
		}
		if len(reading) == len(stems) {
			readings = append(readings, reading)
		}
	}
	switch {
	case len(readings) == 0:
		return stems, nil
	case len(readings) == 2 && !slices.Equal(order(readings[0]), order(readings[1])):
		return nil, &Error{files[0], "has a date that could start with the day or the month, which changes the order: put the year first"}
	}
	return readings[0], nil
}

// order returns the indices of texts in sorted order.
func order(texts []string) []int {
	indices := make([]int, len(texts))
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, func(i, j int) int { return strings.Compare(texts[i], texts[j]) })
	return indices
}

// The shapes of the parts of a timestamp, and of what stands between them.
var (
	timestampStart = regexp.MustCompile(`^((19|20)\d\d|(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?|[1-9]\d{9})$`) // a year, a date or a Unix time
	compactClock   = regexp.MustCompile(`^[0-2]\d[0-5]\d[0-5]\d([.,]\d+)?$`)
	sexagesimal    = regexp.MustCompile(`^[0-5]?\d([.,]\d+)?$`)
	partSeparator  = regexp.MustCompile(`^([-_.:, t]|[hms][-_ ]?|[-_ ](at|-)[-_ ]|__)$`)
)

func allMatch(names []name, number int, shape *regexp.Regexp) bool {
	return !slices.ContainsFunc(names, func(n name) bool { return !shape.MatchString(n.numbers[number].text) })
}

func isTimestamp(names []name, f field) bool {
	first := names[0].numbers[f.first]
	return f.last > f.first || !first.isCounter() || len(first.text) > 4 && allMatch(names, f.first, timestampStart)
}

// continuesTimestamp reports whether the number after a field is a finer part of the same date or time.
func continuesTimestamp(sorted []name, f field) bool {
	next, parts := f.last+1, f.last-f.first+1
	separator := sorted[0].texts[next]
	if !partSeparator.MatchString(separator) {
		return false
	}
	// isPart reports whether a number could be a month, a day, an hour, a minute or a second.
	isPart := func(i int) bool {
		return i < len(sorted[0].numbers) && partSeparator.MatchString(sorted[0].texts[i]) && allMatch(sorted, i, sexagesimal)
	}
	switch {
	case parts == 1 && len(sorted[0].numbers[f.first].text) == 4:
		// A four-digit counter may look like a year, so a month and a day must follow.
		return allMatch(sorted, f.first, timestampStart) && isPart(next) && isPart(next+1)
	case parts == 1 && allMatch(sorted, f.first, sexagesimal):
		// It may be a camera's number before a clock time, as in cam0_59_58 or cam_0_12_59_58.
		isCamera := f.isLabelled(sequenceWords) && (f.isLabelled(anyWord) || isPart(next+2))
		if isCamera || !isPart(next) {
			return false
		}
		hasSeconds := isPart(next+1) && sorted[0].texts[next+1] == separator && len(sorted[0].numbers[next].text) > 1
		return strings.ContainsAny(separator, ":hm") || hasSeconds || carriesEvenly(sorted, next)
	case parts == 1 && !allMatch(sorted, f.first, timestampStart):
		// A frame's number may look like 125959, so milliseconds or finer must follow.
		if !allMatch(sorted, f.first, compactClock) || len(sorted[0].numbers[next].text) < 3 {
			return false
		}
	}
	return !isStreamOrCounter(sorted, next)
}

// isStreamOrCounter reports whether the number after a timestamp counts something else: the
// frames of recordings that are named for their start, or the cameras that shoot at each time.
func isStreamOrCounter(sorted []name, next int) bool {
	return restarts(sorted, next, func(last number) bool {
		// Months, hours, days, minutes, seconds and the frames of a timecode wrap at these.
		whole, _, _ := strings.Cut(strings.Replace(last.text, ",", ".", 1), ".")
		return len(whole) == 2 && slices.Contains([]int64{12, 23, 24, 28, 29, 30, 31, 59}, last.whole())
	})
}

// carriesEvenly reports whether two numbers run on as minutes and seconds do: where
// the first changes, the time moves on by no more than twice the longest other step.
func carriesEvenly(sorted []name, seconds int) bool {
	var within, across int64
	for i, n := range sorted[1:] {
		previous := sorted[i]
		minutes := n.numbers[seconds-1].whole() - previous.numbers[seconds-1].whole()
		step := 60*minutes + n.numbers[seconds].whole() - previous.numbers[seconds].whole()
		if minutes == 0 {
			within = max(within, step, 1)
		} else {
			across = max(across, step)
		}
	}
	return across > 0 && across <= 2*within
}

// isCarry reports whether one integer follows another as a time or a date without separators, as 130000 follows 125959.
func isCarry(from, to number) bool {
	const day = 24 * time.Hour
	for layout, unit := range map[string]time.Duration{"1504": time.Minute, "150405": time.Second, "060102": day, "20060102": day} {
		before, errBefore := time.Parse(layout, from.text)
		after, errAfter := time.Parse(layout, to.text)
		if errBefore == nil && errAfter == nil && after.Sub(before) == unit {
			return true
		}
	}
	return false
}

// unwrapMidnight moves the frames from after midnight to the end, if the time is a time of day without a date.
func unwrapMidnight(sequence []name, f field) []name {
	hour := func(n name) int64 { return n.numbers[f.first].whole() }
	switch {
	case allMatch(sequence, f.first, compactClock):
		hour = func(n name) int64 { return n.numbers[f.first].whole() / 10000 }
	case f.last-f.first < 2:
		return sequence
	}
	if hour(sequence[0]) != 0 || hour(sequence[len(sequence)-1]) != 23 {
		return sequence
	}
	for i := 1; i < len(sequence); i++ {
		if hour(sequence[i])-hour(sequence[i-1]) > 12 {
			return slices.Concat(sequence[i:], sequence[:i])
		}
	}
	return sequence
}
