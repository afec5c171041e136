// Package report writes one self-contained HTML page of curves, scores and pictures of flow.
package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"

	"github.com/eddy/eddy/internal/atomicfile"
)

// Page is a report. Any part may be empty. All its strings are shown as text.
type Page struct {
	Title, Summary string
	Charts         []Chart
	Pairs          []Pair
	Tables         []Table
}

// Table has a row of headings. The first cell of each other row names it.
type Table struct {
	Title    string
	Headings []string
	Rows     [][]string
}

//go:embed page.html
var pageText string

// Write writes the page. A file that is there is replaced atomically.
func (p Page) Write(path string) error {
	var text bytes.Buffer
	page, err := template.New("").Funcs(template.FuncMap{
		"chart": Chart.svg, "png": asPNG, "jpeg": asJPEG, "wide": isWide, "wheel": wheel, "bands": errorBands,
	}).Parse(pageText)
	if err == nil {
		err = page.Execute(&text, p)
	}
	if err == nil {
		err = atomicfile.WriteFile(path, text.Bytes())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func dataURL(mediaType string, data []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data))
}
