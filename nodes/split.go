package nodes

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// maxParts limits the nodes that one call returns.
const maxParts = 1 << 16

// Narrow is the part of x along an axis that has a start and a length. Each of those is a node with one integer,
// which is read at run time. A negative start counts from the end.
func Narrow(x *Node, axis int, start, length *Node) (*Node, error) {
	return graph.Apply(op.Narrow{Axis: axis}, x, start, length)
}

// Split cuts x along an axis into parts of the given lengths, which add up to the whole. One may be -1, and takes what the others leave.
func Split(x *Node, axis int, lengths ...int) ([]*Node, error) {
	rest, known := slices.Index(lengths, -1), 0
	for i, n := range lengths {
		if i != rest && (n < 0 || n > ir.MaxLength) {
			return nil, fmt.Errorf("split: the lengths must be from 0 to 2^31-1, but for one that may be -1, and are %v", lengths)
		}
		known += max(n, 0)
	}
	return cut("split", x, axis, func(x *expr, axis int) []*expr {
		whole := lengthOf(x, axis)
		wanted := fixedLengths(known)
		if rest >= 0 {
			wanted = wanted.Zip(ir.Max, whole)
		}
		x = required(x, whole, wanted, "split", "the axis has length %d, but the parts add up to %d")
		parts, left, before := make([]*expr, len(lengths)), whole.Sub(fixedLengths(known)), 0
		for i, n := range lengths {
			start, length := fixedLengths(before), fixedLengths(n)
			if i == rest {
				length = left
			} else if rest >= 0 && i > rest {
				start = start.Add(left)
			}
			parts[i] = x.Apply(op.Narrow{Axis: axis}, start, length)
			before += max(n, 0)
		}
		return parts
	})
}

// Chunk cuts x along an axis into count parts of one length, whatever length is fed. If count does not
// divide that, the parts' length is rounded up, and the last ones are shorter or empty.
func Chunk(x *Node, axis, count int) ([]*Node, error) {
	if err := inRange("chunk: count", float64(count), 1, maxParts); err != nil {
		return nil, err
	}
	return cut("chunk", x, axis, func(x *expr, axis int) []*expr { return chunks(x, axis, count) })
}

func chunks(x *expr, axis, count int) []*expr {
	whole := lengthOf(x, axis)
	length := whole.Shift(float64(count - 1)).Div(fixedLengths(count))
	parts, start := make([]*expr, count), fixedLengths(0)
	for i := range parts {
		end := length.Scale(float64(i+1)).Zip(ir.Min, whole)
		parts[i] = x.Apply(op.Narrow{Axis: axis}, start, end.Sub(start))
		start = end
	}
	return parts
}

// Unbind returns each slice of x along an axis, without that axis. The axis keeps the length that it was built with.
func Unbind(x *Node, axis int) ([]*Node, error) {
	return cut("unbind", x, axis, func(x *expr, axis int) []*expr {
		count := x.Type.Shape[axis]
		if count > maxParts {
			return []*expr{graph.Failed("unbind: the axis has length %d, and the limit is %d", count, maxParts)}
		}
		x = required(x, lengthOf(x, axis), fixedLengths(count), "unbind", "the axis has length %d, but was built with %d")
		parts := make([]*expr, count)
		for i := range parts {
			parts[i] = squeezed(x.Apply(op.Slice{Axis: axis, Start: i, End: i + 1, Step: 1}), axis)
		}
		return parts
	})
}

// cut adds the nodes that a formula makes of one node and one of its axes.
func cut(name string, x *Node, axis int, formula func(x *expr, axis int) []*expr) ([]*Node, error) {
	g, err := graph.Of(x)
	if err != nil {
		return nil, err
	}
	whole := g.Expr(x)
	if whole.Err != nil {
		return nil, whole.Err
	}
	axis, err = op.Axis(axis, rank(whole))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return g.Materialise(formula(whole, axis)...)
}

// Stack joins nodes of one shape along a new axis.
func Stack(axis int, parts ...*Node) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		layers := make([]*expr, len(in))
		for i, part := range in {
			if !part.Type.Equal(in[0].Type) {
				return graph.Failed("stack: the parts must have one type, but one is %v and another %v", in[0].Type, part.Type)
			}
			layers[i] = unsqueezed(part, axis)
		}
		return joined(axis, layers...)
	}, parts...)
}

func init() { graph.Register(linear[op.Narrow]) }
