package nn

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/eddy/eddy/graph"
)

// Summary is a table of the named layers that lead to some outputs. It gives each layer's output shape as built, from
// its last use, and the number of its parameters, those of the layers within it included.
func Summary(outputs ...Value) (string, error) {
	g, err := graph.Of(Nodes(outputs...)...)
	if err != nil {
		return "", err
	}
	exprs, err := g.Exprs(Nodes(outputs...)...)
	if err != nil {
		return "", err
	}
	var model layerSummary
	for _, e := range graph.Sorted(exprs...) {
		var path []string
		if e.Origin != nil && e.Origin.Layer != "" {
			path = strings.Split(e.Origin.Layer, ".")
		}
		model.add(path, e)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "Layer\tOutput\tParameters")
	model.writeLayers(table, "")
	_, _ = fmt.Fprintf(table, "Total\t\t%s\n", model.count())
	err = table.Flush()
	return text.String(), err
}

// layerSummary is a layer, and those within it in the order of their first use.
type layerSummary struct {
	name           string
	output         *graph.Expr
	params, frozen int
	within         []*layerSummary
}

// add counts an expression for the layer, and for those along a path within it.
func (l *layerSummary) add(path []string, e *graph.Expr) {
	switch {
	case e.Op != nil:
		l.output = e
	case e.Role == graph.Frozen:
		l.frozen += e.Type.Shape.Size()
		l.params += e.Type.Shape.Size()
	case e.Role == graph.Parameter:
		l.params += e.Type.Shape.Size()
	}
	if len(path) == 0 {
		return
	}
	i := slices.IndexFunc(l.within, func(inner *layerSummary) bool { return inner.name == path[0] })
	if i < 0 {
		i = len(l.within)
		l.within = append(l.within, &layerSummary{name: path[0]})
	}
	l.within[i].add(path[1:], e)
}

func (l *layerSummary) count() string {
	if l.frozen > 0 {
		return fmt.Sprintf("%d (%d frozen)", l.params, l.frozen)
	}
	return fmt.Sprint(l.params)
}

func (l *layerSummary) writeLayers(table io.Writer, prefix string) {
	for _, inner := range l.within {
		shape := ""
		if inner.output != nil {
			shape = fmt.Sprint(inner.output.Type.Shape)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", prefix+inner.name, shape, inner.count())
		inner.writeLayers(table, prefix+inner.name+".")
	}
}
