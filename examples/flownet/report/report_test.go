package report

import (
	"encoding/base64"
	"html"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
)

func still(name string, width, height int) Pair {
	f := flow.NewFrame(width, height)
	return Draw(name, dataset.Example{Frame1: f, Frame2: f, Truth: flow.NewField(width, height)}, flow.NewField(width, height))
}

func TestAPageStandsAloneAndKeepsTextAsText(t *testing.T) {
	const name = `<b>"R&D"</b>`
	path, one := filepath.Join(t.TempDir(), "page.html"), Curve{name, []float64{0}, []float64{0}}
	require.NoError(t, Page{
		Title: name, Summary: name, Pairs: []Pair{still(name, 1, 1)},
		Charts: []Chart{{name, []Curve{one, one}}, {"empty", []Curve{{}}}},
		Tables: []Table{{name, []string{name}, [][]string{{name}}}},
	}.Write(path))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NotContains(t, string(text), "<b>")
	require.NotContains(t, string(text), "ZgotmplZ", "the template refused a value")
	require.Contains(t, string(text), "<td>"+html.EscapeString(name)+"</td>")
	sources := regexp.MustCompile(`(?:src|href)="(\w+):[^,]*,([^"]*)"`).FindAllStringSubmatch(string(text), -1)
	require.Len(t, sources, 2+1+5)
	for _, source := range sources {
		require.Equal(t, "data", source[1])
		data, err := base64.StdEncoding.DecodeString(html.UnescapeString(source[2]))
		require.NoError(t, err)
		require.NotContains(t, string(data), "<b>")
	}
}

func TestLongCurvesAreAveraged(t *testing.T) {
	var c Curve
	for i := range 2*maxPoints - 1 {
		c.Steps, c.Values = append(c.Steps, float64(i)), append(c.Values, float64(i%2))
	}
	points := c.points()
	require.Len(t, points, maxPoints)
	require.Equal(t, [4]float64{0.5, 0.5, 2*maxPoints - 2, 0}, [4]float64{points[0].X, points[0].Y, points[maxPoints-1].X, points[maxPoints-1].Y})
}

func TestLargePicturesShrink(t *testing.T) {
	require.Equal(t, image.Pt(maxSide, 1), still("", 2000, 1).Error.Bounds().Size())
	path := filepath.Join(t.TempDir(), "sheet.png")
	require.NoError(t, WriteSheet(path, []Pair{still("", 10, 1280), still("", 20, 8)}))
	sheet, err := flow.ReadFrame(path)
	require.NoError(t, err)
	require.Equal(t, image.Pt(3*20+8, 2*maxSide+4), image.Pt(sheet.Width, sheet.Height))
}
