package report_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/eddy/eddy/examples/flownet/report"
)

func Example() {
	dir, err := os.MkdirTemp("", "report")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	loss := report.Curve{Steps: []float64{10, 20, 30}, Values: []float64{2.5, 1.2, 0.9}}
	page := report.Page{Title: "A first run", Charts: []report.Chart{{Title: "Loss", Curves: []report.Curve{loss}}}}
	fmt.Println(page.Write(filepath.Join(dir, "report.html")))
	// Output: <nil>
}
