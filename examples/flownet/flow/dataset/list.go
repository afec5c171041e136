package dataset

import (
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eddy/eddy/examples/flownet/flow/internal/files"
)

const (
	maxTextBytes = 256 << 20 // a million pairs with long paths
	maxLineBytes = 16 << 10
	delimiters   = "\t;|," // of a table's cells, in order of precedence
	separators   = delimiters + " \u00a0\"'"
)

// pathEnd finds where a path ends by its extension, so that names may hold spaces and commas without quotes.
var pathEnd = sync.OnceValue(func() *regexp.Regexp {
	extensions := strings.ReplaceAll(strings.Join(imageExtensions, "|"), ".", "")
	return regexp.MustCompile(`(?i)\.(` + extensions + `|flo|pfm)([` + separators + `]+|$)`)
})

// decodeText parses a file in UTF-8, or in UTF-16 with a byte-order mark.
func decodeText[T any](path string, parse func(string) (T, error)) (T, error) {
	return files.Decode(path, maxTextBytes, func(data []byte) (none T, err error) {
		text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		if err != nil {
			return none, err
		}
		return parse(string(text))
	})
}

func readList(path string) ([]Pair, error) {
	return decodeText(path, func(text string) ([]Pair, error) { return parseList(text, folder(filepath.Dir(path))) })
}

// list is the state of reading a file list.
type list struct {
	dir      folder
	preamble []string        // the lines above the first pair, one of which may hold the headings
	headers  map[rune]header // as each delimiter finds them in the preamble
	pairs    []Pair
	// wordsAreCells is set if spaces separate a table's cells, so that a word before a path is not part of it.
	wordsAreCells bool
}

// parseList reads lines of two frames and their flow, relative to dir.
// It skips blank lines, comments, and the text above the first pair.
func parseList(text string, dir folder) ([]Pair, error) {
	l := list{dir: dir, headers: map[rune]header{}}
	number := 0
	unfinished := ""
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		line = unfinished + line
		if len(line) > maxLineBytes || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("not a file list: line %d is not text, or is over %d bytes", number, maxLineBytes)
		}
		line = strings.Trim(line, " \n")
		unfinished = ""
		if endsInsideQuotes(line) {
			unfinished = line + " "
			continue
		}
		if err := l.add(line); err != nil {
			return nil, fmt.Errorf("line %d %w, but is %.200q", number, err, line)
		}
	}
	if unfinished != "" {
		return nil, fmt.Errorf("a quotation mark is never closed in %.200q", unfinished)
	}
	if len(l.pairs) == 0 {
		return nil, errors.New("no line names two frames and their flow")
	}
	return holdOut(l.pairs, byTruth), nil
}

// openCell matches a line that ends in a quoted cell, which then holds a line break.
var openCell = regexp.MustCompile(`(^|[` + delimiters + `])"([^"]|"")*$`)

func endsInsideQuotes(line string) bool {
	return strings.Count(line, `"`)%2 == 1 && line[0] != '#' && openCell.MatchString(line)
}

// maxPreamble is how many lines above the first pair are searched for headings.
const maxPreamble = 8

func (l *list) add(line string) error {
	content := strings.Trim(line, separators)
	if content == "" {
		return nil
	}
	if content[0] == '#' || len(l.pairs) == 0 && !pathEnd().MatchString(line) {
		if len(l.pairs) == 0 {
			l.preamble = append(l.preamble[max(len(l.preamble)-maxPreamble, 0):], line)
		}
		return nil
	}
	paths, err := choosePaths(l.cells(line))
	if err != nil {
		return err
	}
	l.pairs = append(l.pairs, Pair{Name: paths[0], Frame1: l.locate(paths[0]), Frame2: l.locate(paths[1]), Truth: l.locate(paths[2])})
	return nil
}

func (l *list) locate(path string) string {
	if native := filepath.FromSlash(path); filepath.IsAbs(native) {
		return native
	}
	return l.dir.path(path)
}

func (l *list) allExist(cells []cell) bool {
	return !slices.ContainsFunc(cells, func(c cell) bool { return !exists(l.locate(c.path)) })
}

// cells returns a line's paths with their headings. A line can be read in two ways: as bare paths, each of which
// runs up to its extension, or as a table's row. Where those differ, as for "0,a.png", the files on disk decide.
func (l *list) cells(line string) []cell {
	line = withoutComment(line)
	delimiter := delimiterOf(line)
	bare := l.withHeadings(cutPaths(line), delimiter)
	row := l.withHeadings(splitRow(line, delimiter), delimiter)
	samePaths := slices.EqualFunc(bare, row, func(a, b cell) bool { return a.path == b.path })
	switch {
	case samePaths:
		return row
	case len(row) != len(bare):
		return bare
	case delimiter != ' ':
		if l.allExist(bare) {
			return bare
		}
		return row
	}
	// With spaces the first line decides for all, so that a missing "clip 1.png" is never taken for "1.png".
	if len(l.pairs) == 0 {
		l.wordsAreCells = !l.allExist(bare) && l.allExist(row)
	}
	if l.wordsAreCells {
		return row
	}
	return bare
}

// withoutComment cuts off a # that follows a path, with the rest of the line, unless it starts a file's name.
func withoutComment(line string) string {
	for i, match := range pathEnd().FindAllStringIndex(line, -1) {
		if i >= 2 && strings.HasPrefix(line[match[1]:], "#") && strings.HasSuffix(line[:match[1]], " ") {
			return strings.TrimRight(line[:match[1]], " ")
		}
	}
	return line
}

// delimiterOf returns what separates the first path from the next cell.
func delimiterOf(line string) rune {
	if match := pathEnd().FindStringSubmatch(line); match != nil {
		for _, delimiter := range delimiters {
			if strings.ContainsRune(match[2], delimiter) {
				return delimiter
			}
		}
	}
	return ' '
}

// cutPaths splits a line after each extension, and drops what follows the last.
func cutPaths(line string) (paths []string) {
	line = strings.TrimLeft(line, separators)
	start := 0
	for _, match := range pathEnd().FindAllStringSubmatchIndex(line, -1) {
		paths = append(paths, line[start:match[3]])
		start = match[1]
	}
	return paths
}

// splitRow splits a line as CSV.
func splitRow(line string, delimiter rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = delimiter
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = delimiter != '\t' // It would swallow the tabs around an empty cell.
	texts, _ := reader.Read()                   // With lazy quotes, it fails only on an empty line.
	for i, text := range texts {
		texts[i] = strings.Trim(text, separators)
	}
	return texts
}

// withHeadings returns those of a line's texts that are paths, each with its column's heading.
func (l *list) withHeadings(texts []string, delimiter rune) (cells []cell) {
	var columns []int
	for i, text := range texts {
		if ends := pathEnd().FindAllStringIndex(text, -1); len(ends) > 0 && ends[len(ends)-1][1] == len(text) {
			cells = append(cells, cell{path: strings.ReplaceAll(text, `\`, "/")})
			columns = append(columns, i)
		}
	}
	h, known := l.headers[delimiter]
	if !known {
		h = findHeader(l.preamble, delimiter)
		l.headers[delimiter] = h
	}
	for i, heading := range h.headingsOf(columns, len(texts)) {
		cells[i].heading = heading
	}
	return cells
}
