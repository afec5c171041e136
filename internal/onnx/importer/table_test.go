package importer

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	testify "github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write the table of operators into its page")

func TestThePageListsTheOperators(t *testing.T) {
	const path = "../../../docs/onnx.md"
	var table strings.Builder
	table.WriteString("| Family | Operators |\n|---|---|\n")
	for _, f := range families() {
		fmt.Fprintf(&table, "| %s | %s |\n", f.title, strings.Join(slices.Sorted(maps.Keys(f.operators)), ", "))
	}
	page, err := os.ReadFile(path)
	testify.NoError(t, err)
	listed := regexp.MustCompile(`\| Family \| Operators \|\n(\|.*\n)*`)
	if *update {
		page = listed.ReplaceAllLiteral(page, []byte(table.String()))
		testify.NoError(t, os.WriteFile(path, page, 0o600))
	}
	testify.Equal(t, table.String(), string(listed.Find(page)), "go generate writes the table")
	testify.Contains(t, string(page), fmt.Sprint("opsets 6 to ", NewestOpset))
}
