package sequence

import (
	"cmp"
	"math/big"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// number is a number in a name. It is exact, since a timestamp may have more digits than a float.
type number struct {
	text  string
	value *big.Rat
}

func numberOf(text string) number {
	value, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	if !ok {
		value = new(big.Rat)
	}
	return number{text, value}
}

func (n number) compare(to number) int { return n.value.Cmp(to.value) }

// whole returns the number without its fraction.
func (n number) whole() int64 { return new(big.Int).Quo(n.value.Num(), n.value.Denom()).Int64() }

// isCounter reports whether the number is written as an integer, and is too small to be a Unix time.
func (n number) isCounter() bool {
	return !strings.ContainsAny(n.text, ".,e") && n.value.Num().IsInt64() && n.whole() < 1e9
}

func (n number) follows(previous number) bool {
	return new(big.Rat).Sub(n.value, previous.value).Cmp(big.NewRat(1, 1)) == 0
}

// name is a file's name without its extension, in lower case. It has a text before each number, and one after the last.
type name struct {
	file    string
	texts   []string
	numbers []number
}

func (n name) pattern() string { return strings.Join(n.texts, "\x00") }

// withNumber returns the file's name with other digits for one of its numbers.
func (n name) withNumber(i int, digits string) string {
	start := len(n.texts[i])
	for j := range i {
		start += len(n.texts[j]) + len(n.numbers[j].text)
	}
	old := n.numbers[i].text
	if !strings.HasPrefix(n.file[min(start, len(n.file)):], old) {
		return "the frame after " + n.file // A date in its name was rewritten.
	}
	return n.file[:start] + digits + n.file[start+len(old):]
}

// compareNatural orders names by their texts and the values of their numbers, from left to right.
func compareNatural(a, b name) int {
	for i := range min(len(a.numbers), len(b.numbers)) {
		if order := cmp.Or(strings.Compare(a.texts[i], b.texts[i]), a.numbers[i].compare(b.numbers[i])); order != 0 {
			return order
		}
	}
	shared := min(len(a.numbers), len(b.numbers))
	return cmp.Or(strings.Compare(a.texts[shared], b.texts[shared]), len(a.numbers)-len(b.numbers))
}

// digitRun matches digits with any points or commas between them, and an exponent.
var digitRun = regexp.MustCompile(`\d+(?:[.,]\d+)*(?:e[-+]\d\d?\b)?`)

var digits = regexp.MustCompile(`\d+`)

// parse takes a stem apart. Two runs of digits with a point or comma between them are a decimal; more are integers.
func parse(file, stem string) name {
	n, end := name{file: file}, 0
	add := func(from, to int) {
		n.texts = append(n.texts, stem[end:from])
		n.numbers = append(n.numbers, numberOf(stem[from:to]))
		end = to
	}
	for _, run := range digitRun.FindAllStringIndex(stem, -1) {
		text := stem[run[0]:run[1]]
		if strings.Count(text, ".")+strings.Count(text, ",") < 2 {
			add(run[0], run[1])
			continue
		}
		for _, part := range digits.FindAllStringIndex(text, -1) {
			add(run[0]+part[0], run[0]+part[1])
		}
	}
	n.texts = append(n.texts, stem[end:])
	return n
}

func parseAll(files []string) (names []name, err error) {
	var stems []string
	for _, file := range files {
		stems = append(stems, strings.ToLower(strings.TrimSuffix(file, filepath.Ext(file))))
	}
	if stems, err = withSortableTimes(files, stems); err != nil {
		return nil, err
	}
	for i, file := range files {
		names = append(names, parse(file, stems[i]))
	}
	for _, group := range groupBy(names, func(n name) string { return strings.ReplaceAll(n.pattern(), "-\x00", "\x00") }) {
		readSigns(group)
	}
	return names, nil
}

// readSigns makes a minus sign of each hyphen that is not just a separator. It changes the
// texts and numbers in place. The names are alike but for the hyphens before their numbers.
func readSigns(names []name) {
	for i := range names[0].numbers {
		lacksHyphen := func(n name) bool { return !strings.HasSuffix(n.texts[i], "-") }
		sometimes := slices.ContainsFunc(names, lacksHyphen)
		for _, n := range names {
			before, hasHyphen := strings.CutSuffix(n.texts[i], "-")
			startsWord := i == 0 && before == "" || strings.HasSuffix(before, "_") || strings.HasSuffix(before, "=")
			if hasHyphen && (sometimes || startsWord) && (before != "" || i == 0) {
				n.texts[i], n.numbers[i] = before, numberOf("-"+n.numbers[i].text)
			}
		}
	}
}

// splitDottedCounters reads a decimal as two integers where it is a shot's number and a frame's, as in 1.9, 1.10 and 2.1.
func splitDottedCounters(sorted []name) []name {
	for i := len(sorted[0].numbers) - 1; i >= 0; i-- {
		var split []name
		fractions := map[string]bool{}
		for _, n := range sorted {
			text := n.numbers[i].text
			point := strings.IndexAny(text, ".,")
			if point < 0 || strings.Contains(text, "e") {
				break
			}
			fractions[text[point+1:]] = true
			split = append(split, name{
				file:    n.file,
				texts:   slices.Insert(slices.Clone(n.texts), i+1, text[point:point+1]),
				numbers: slices.Replace(slices.Clone(n.numbers), i, i+1, numberOf(text[:point]), numberOf(text[point+1:])),
			})
		}
		if len(split) < len(sorted) {
			continue
		}
		slices.SortStableFunc(split, compareNatural)
		label := sorted[0].texts[i]
		namesShot := sequenceWords.MatchString(label) && anyWord.MatchString(label) && allMatch(sorted, i, shotAndFrame)
		if namesShot || fractions["9"] && fractions["10"] || restarts(split, i+1, isAllNines) {
			sorted = split
		}
	}
	return sorted
}

// shotAndFrame is the shape of the numbers in shot2.0015.
var shotAndFrame = regexp.MustCompile(`^\d\d?\.\d{3,}$`)

func isAllNines(n number) bool { return strings.Trim(n.text, "9") == "" }

func atoi(text string) int {
	value, _ := strconv.Atoi(text)
	return value
}
