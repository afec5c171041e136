package dataset

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const plainList = "my clips/a 1.PNG my clips/é, 2.jpeg a.FLO\nb.ppm c.ppm d.png\n"

func TestListsAsPeopleSaveThem(t *testing.T) {
	in := folderWith(t, "my clips/a 1.PNG", "my clips/é, 2.jpeg", "a.FLO", "b.ppm", "c.ppm", "d.png")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plainList)
	require.NoError(t, err)
	for _, text := range []string{
		plainList, utf16, "\ufeff" + plainList, strings.TrimSpace(plainList),
		strings.ReplaceAll(plainList, "\n", "\r\n"), strings.ReplaceAll(plainList, "\n", "\r"),
		strings.ReplaceAll(plainList, "\n", "  \n\n \t\n# x.png y.png z.flo\n"), strings.ReplaceAll(plainList, "/", `\`),
		"my clips/a 1.PNG\tmy clips/é, 2.jpeg\ta.FLO\n  b.ppm   c.ppm   d.png # hard\n",
		"My pairs,,\nframe1,frame2,flow\nmy clips/a 1.PNG,\"my clips/é, 2.jpeg\",a.FLO\n,,\n\"b.ppm\"; \"c.ppm\"; \"d.png\";\n",
		strings.Replace(plainList, "d.png", in("d.png"), 1),
	} {
		require.NoError(t, os.WriteFile(in("Pairs.TXT"), []byte(text), 0o644))
		requireFinds(t, in, []string{"Pairs.TXT", "."}, "my clips/a 1.PNG: my clips/a 1.PNG, my clips/é, 2.jpeg, a.FLO", "b.ppm: b.ppm, c.ppm, d.png *")
	}
}

func TestBadLists(t *testing.T) {
	for text, message := range map[string]string{
		"\r\na.png b.png\r\n":               "line 2 should name two frames and their flow",
		plainList + "a b c":                 "line 3",
		"a.png b.png c.png d.flo":           "line 1 should name just two frames",
		"a.png b.png c.png d.png":           "line 1",
		"x,\"open\na.png,b.png,c.flo":       "never closed",
		"# nothing\n":                       "no line names",
		"\x89PNG\r\n\x1a\n\x00":             "not a file list",
		strings.Repeat("a", maxLineBytes+1): "over 16384 bytes",
	} {
		path := folderWith(t, "list="+text)("list")
		_, err := Find(path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, message)
	}
}

func FuzzList(f *testing.F) {
	f.Add(plainList)
	f.Add("a,b,c\r\n\"a.png\";'b\\c.JPG'|/d.pfm # e\r")
	f.Fuzz(func(t *testing.T, text string) {
		if pairs, err := parseList(text, "data"); err == nil {
			training, _ := Split(pairs)
			require.NotEmpty(t, training)
			for _, p := range pairs {
				require.Regexp(t, pathEnd(), p.Truth)
				require.NotContains(t, p.Frame1+p.Frame2+p.Truth, "\n")
			}
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("1\r\n2\n\n1")
	f.Fuzz(func(t *testing.T, text string) {
		if heldOut, err := parseSplit(text); err == nil {
			require.Len(t, heldOut, strings.Count(text, "1")+strings.Count(text, "2"))
		}
	})
}
