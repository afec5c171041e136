package exec

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// WriteDOT draws the plan for Graphviz: a box for each partition, coloured by
// device, bold edges between devices, and a red outline on each op that was declined.
func (p *Placement) WriteDOT(w io.Writer) error {
	const colours = 9 // in the scheme
	text := []byte("digraph plan {\n\tnode [shape=box, style=filled, colorscheme=pastel19];\n")
	ids := map[*ir.Value]int{}
	devices := []string{partition.Host} // in the order of their colours
	declined := map[string]string{}     // the end of a node's label
	for _, d := range p.Declined {
		declined[d.Node] = fmt.Sprintf("\ndeclined by %s: %s", d.Device, d.Reason)
	}
	for i, part := range p.plan.Partitions {
		if !slices.Contains(devices, part.Device) {
			devices = append(devices, part.Device)
		}
		text = fmt.Appendf(text, "\tsubgraph cluster_%d {\n\t\tlabel=%s;\n", i, quote(part.Device))
		for _, v := range part.Values {
			ids[v] = len(ids)
			label := fmt.Sprintf("%s\n%v", v.Primitive.Name(), v.Type)
			outline := "black"
			if why := declined[nodeOf(v)]; why != "" && part.Device == partition.Host {
				label += why
				outline = "red"
			}
			colour := slices.Index(devices, part.Device)%colours + 1
			text = fmt.Appendf(text, "\t\tv%d [label=%s, fillcolor=%d, color=\"/x11/%s\"];\n", ids[v], quote(label), colour, outline)
		}
		text = append(text, "\t}\n"...)
	}
	for _, part := range p.plan.Partitions {
		for _, v := range part.Values {
			for _, operand := range v.Operands {
				from := cmp.Or(operand.Producer(), operand.Storage())
				if _, isLiteral := from.Primitive.(ir.Literal); isLiteral {
					continue
				}
				style := "solid"
				if _, drawn := ids[from]; !drawn {
					ids[from] = len(ids)
					text = fmt.Appendf(text, "\tv%d [label=%s, shape=ellipse, style=solid];\n", ids[from], quote(nodeOf(from)))
				} else if from.IsComputed() && from.Origin.Device != part.Device {
					style = "bold"
				}
				text = fmt.Appendf(text, "\tv%d -> v%d [style=%s];\n", ids[from], ids[v], style)
			}
		}
	}
	_, err := w.Write(append(text, "}\n"...))
	return err
}

// Graphviz reads escapes and HTML entities in any label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`, "\x00", "\uFFFD")

func quote(text string) string {
	return `"` + dotEscapes.Replace(strings.ToValidUTF8(text, "\uFFFD")) + `"`
}
