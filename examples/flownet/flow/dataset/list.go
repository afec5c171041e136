package dataset

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eddy/eddy/examples/flownet/flow/internal/files"
)

const (
	maxTextBytes = 256 << 20 // a million pairs with long paths
	maxLineBytes = 16 << 10
	separators   = " \t\u00a0,;|\"'"
)

// pathEnd finds where a path ends by its extension, so that names may hold spaces and commas without quotes.
var pathEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.(png|jpe?g|ppm|pgm|pnm|flo|pfm)([` + separators + `]+|$)`)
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

// parseList reads lines of two frames and their flow, relative to dir. It skips
// blank lines, comments, and headings above the first pair.
func parseList(text string, dir folder) (pairs []Pair, err error) {
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		if number++; len(line) > maxLineBytes || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("not a file list: line %d is not text, or is over %d bytes", number, maxLineBytes)
		}
		line = strings.Trim(line, separators+"\n")
		paths, rest := cutPaths(line)
		if line == "" || line[0] == '#' || len(paths)+len(pairs) == 0 {
			continue
		}
		if len(paths) != 3 || rest != "" && rest[0] != '#' {
			return nil, fmt.Errorf("line %d should name two frames and their flow, each with its extension, but is %.200q", number, line)
		}
		name := paths[0]
		for i, path := range paths {
			if paths[i] = filepath.FromSlash(path); !filepath.IsAbs(paths[i]) {
				paths[i] = dir.path(path)
			}
		}
		pairs = append(pairs, Pair{Name: name, Frame1: paths[0], Frame2: paths[1], Truth: paths[2]})
	}
	if len(pairs) == 0 {
		return nil, errors.New("no line names two frames and their flow")
	}
	return holdOut(pairs, byTruth), nil
}

// cutPaths returns a line's paths, with slashes for backslashes, and what follows the last.
func cutPaths(line string) (paths []string, rest string) {
	start := 0
	for _, match := range pathEnd().FindAllStringSubmatchIndex(line, -1) {
		paths, start = append(paths, strings.ReplaceAll(line[start:match[3]], `\`, "/")), match[1]
	}
	return paths, line[start:]
}
