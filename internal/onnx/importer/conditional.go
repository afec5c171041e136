package importer

import (
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// conditional converts If. Exporters mostly test shapes with it, and their branches may then differ in rank,
// so only the branch that the example takes is built. A test of data builds both, and selects between their results.
func conditional(c *call) []node {
	test := c.in(0)
	require(shapeOf(test).Size() == 1, "the condition must be one element, but has shape %v", shapeOf(test))
	if c.dependenceOf(test) != onElements {
		c.ignore("then_branch", "else_branch")
		if c.pin(cast(test, ir.Int64), "the condition")[0] != 0 {
			return c.branch("then_branch")
		}
		return c.branch("else_branch")
	}
	yes, no := c.branch("then_branch"), c.branch("else_branch")
	require(len(yes) == len(no), "the branches have %d and %d outputs", len(yes), len(no))
	for i := range yes {
		if !exprOf(yes[i]).Type.Equal(exprOf(no[i]).Type) {
			c.refuse("branches of different shapes")
		}
		yes[i] = where(reshaped(test), must(graph.Apply(op.Matching{Label: "ONNX's If"}, yes[i], no[i])), no[i])
	}
	return yes
}
