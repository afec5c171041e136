package importer

import (
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

func likelihoodLoss(c *call) node { return c.classLoss(c.in(0)) }

// crossEntropyLoss also gives the logarithms of the probabilities.
func crossEntropyLoss(c *call) []node {
	logarithms := must(nodes.LogSoftmax(c.in(0), 1))
	return []node{c.classLoss(logarithms), logarithms}
}

// classLoss is minus the logarithm of each label's probability, weighted by class and reduced.
func (c *call) classLoss(logarithms node) node {
	labels := cast(c.in(1), ir.Int64)
	isCounted := fullLike(labels, 1)
	if c.has("ignore_index") {
		isCounted = differs(labels, reshaped(ints(labels, c.int("ignore_index", 0))))
	}
	classes, weights := mul(labels, isCounted), cast(isCounted, dtypeOf(logarithms))
	if perClass := c.settingNode(2); perClass != nil {
		weights = mul(weights, reshapedLike(must(nodes.IndexSelect(perClass, flattened(classes), 0)), classes))
	}
	picked := squeezed(must(nodes.Gather(logarithms, unsqueezed(classes, 1), 1)), 1)
	losses := where(isCounted, negated(mul(picked, weights)), scalar(picked, 0))
	return c.choice("reduction", "mean", map[string]node{"none": losses, "sum": sumOver(losses), "mean": div(sumOver(losses), sumOver(weights))})
}
