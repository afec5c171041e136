package importer

import (
	"math"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// withHeads takes [batch, length, heads × width] to [batch, heads, length, width], unless x has that form.
func withHeads(x node, heads int) node {
	requireRank(x, 3, 4)
	if rank(x) == 4 {
		return x
	}
	require(heads > 0, "it needs a number of heads for shape %v", shapeOf(x))
	return transposed(reshaped(x, lengthsOf(x, 0, 2), ints(x, heads), div(lengthOf(x, 2), ints(x, heads))), 0, 2, 1, 3)
}

// withoutHeads undoes [withHeads] on a result, if that changed the input.
func withoutHeads(y, input node) node {
	if rank(input) == 4 {
		return y
	}
	return reshaped(transposed(y, 0, 2, 1, 3), lengthOf(y, 0), lengthOf(y, 2), mul(lengthOf(y, 1), lengthOf(y, 3)))
}

// attention gives its result, the keys and the values with their past, and the scores at one stage.
func attention(c *call) []node {
	c.ignore("softmax_precision")
	queries := withHeads(c.in(0), c.int("q_num_heads", 0))
	presentKeys := concat(2, c.optional(4), withHeads(c.in(1), c.int("kv_num_heads", 0)))
	presentValues := concat(2, c.optional(5), withHeads(c.in(2), c.int("kv_num_heads", 0)))
	keys, values := forEachHead(presentKeys, queries), forEachHead(presentValues, queries)
	o := nodes.AttentionOptions{Mask: c.attentionBias(queries, keys), Scale: c.float("scale", 0)}
	if c.has("scale") && o.Scale == 0 {
		queries = scaled(queries, 0)
	}
	limit, stage := c.float("softcap", 0), c.int("qk_matmul_output_mode", 0)
	require(stage >= 0 && stage <= 3, "there is no qk_matmul_output_mode %d", stage)
	if limit <= 0 && !c.wants(3) {
		return []node{withoutHeads(must(nodes.Attention(queries, keys, values, o)), c.in(0)), presentKeys, presentValues}
	}
	scores := matrixProduct(queries, swapped(keys))
	if o.Scale == 0 {
		scores = div(scores, must(nodes.Sqrt(cast(lengthOf(queries, 3), dtypeOf(queries)))))
	} else {
		scores = scaled(scores, o.Scale)
	}
	capped := scores
	if limit > 0 {
		capped = scaled(must(nodes.Tanh(scaled(scores, 1/limit))), limit)
	}
	biased := plus(capped, o.Mask)
	weights := must(nodes.Softmax(biased, -1))
	stages := []node{scores, capped, biased, weights}
	return []node{withoutHeads(matrixProduct(weights, values), c.in(0)), presentKeys, presentValues, stages[stage]}
}

// forEachHead repeats keys or values for each of the queries' heads that shares them.
func forEachHead(x, queries node) node {
	heads, own := shapeOf(queries)[1], shapeOf(x)[1]
	if own == heads || own == 1 {
		return x
	}
	require(own > 0 && heads%own == 0, "%d heads of keys do not divide %d of queries", own, heads)
	repeated := full(unsqueezed(x, 2), concat(0, lengthsOf(x, 0, 2), ints(x, heads/own), lengthsOf(x, 2, 4)))
	return reshaped(repeated, lengthOf(x, 0), lengthOf(queries, 1), lengthsOf(x, 2, 4))
}

// attentionBias joins all of Attention's ways to hide keys into one term for the scores. It is nil if there is none.
func (c *call) attentionBias(queries, keys node) node {
	var terms []node
	hidden, keyCount := scalar(queries, math.Inf(-1)), lengthOf(keys, 2)
	if mask := c.optional(3); mask != nil {
		if dtypeOf(mask) == ir.Bool {
			mask = where(mask, scalar(queries, 0), hidden)
		}
		// A mask that is too short hides the keys beyond it.
		padded := must(nodes.PadBy(cast(mask, dtypeOf(queries)), -1, ints(mask, 0), sub(keyCount, lengthOf(mask, -1))))
		terms = append(terms, where(greater(lengthOf(mask, -1), countTo(keyCount)), padded, hidden))
	}
	if c.flag("is_causal") {
		last := positions(queries, 2)
		if past := c.optional(4); past != nil {
			last = add(last, lengthOf(past, 2))
		}
		terms = append(terms, where(atLeast(last, countTo(keyCount)), scalar(queries, 0), hidden))
	}
	if counts := c.optional(6); counts != nil {
		terms = append(terms, where(greater(onAxis(counts, 0, 4), countTo(keyCount)), scalar(queries, 0), hidden))
	}
	if terms == nil {
		return nil
	}
	return fold(add, terms)
}

func rotaryEmbedding(c *call) node {
	x := withHeads(c.in(0), c.int("num_heads", 0))
	table := func(input int) node {
		t := c.requiredSetting(input)
		if places := c.optional(3); places != nil {
			t = reshaped(must(nodes.IndexSelect(t, flattened(places), 0)), lengthsOf(places, 0, rank(places)), lengthOf(t, 1))
		}
		return unsqueezed(t, 1)
	}
	cos, sin, width := table(1), table(2), c.int("rotary_embedding_dim", 0)
	if width == 0 {
		width = c.pinnedLength(x, 3)
	}
	// Each pair is rotated. Its two elements are neighbours, or else half the width apart.
	first, second, pairAxis := slice(x, 3, 0, width/2), slice(x, 3, width/2, width), 3
	if c.flag("interleaved") {
		first, second = must(nodes.SliceStep(x, 3, 0, width, 2)), must(nodes.SliceStep(x, 3, 1, width, 2))
		pairAxis = 4
	}
	pairs := must(nodes.Stack(pairAxis, sub(mul(cos, first), mul(sin, second)), add(mul(sin, first), mul(cos, second))))
	y := reshaped(pairs, lengthsOf(x, 0, 3), ints(x, width))
	return withoutHeads(concat(3, y, slice(x, 3, width, nodes.End)), c.in(0))
}
