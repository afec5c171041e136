package nodes

import (
	"math"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// End is the bound of a slice that runs to the end of its axis, however long that is.
const End = math.MaxInt

// Slice is x[start:end] along an axis, as in Python. The axis stays, even with length 1.
func Slice(x *Node, axis, start, end int) (*Node, error) { return SliceStep(x, axis, start, end, 1) }

// SliceStep is x[start:end:step] along an axis, for a positive step.
func SliceStep(x *Node, axis, start, end, step int) (*Node, error) {
	return graph.Apply(op.Slice{Axis: axis, Start: start, End: end, Step: step}, x)
}

// CropLike cuts the ends off x's axes to give them like's lengths. The default axes are the last two.
func CropLike(x, like *Node, axes ...int) (*Node, error) {
	return sizedLike(x, like, op.CropTo{Axes: orLastTwo(axes)})
}

// PadLike adds zeros to the ends of x's axes to give them like's lengths, as a U-Net needs
// at odd sizes. The default axes are the last two.
func PadLike(x, like *Node, axes ...int) (*Node, error) {
	return sizedLike(x, like, op.PadTo{Axes: orLastTwo(axes)})
}

func orLastTwo(axes []int) []int {
	if len(axes) == 0 {
		return []int{-2, -1}
	}
	return slices.Clone(axes)
}

// Concat joins nodes along an axis.
func Concat(axis int, parts ...*Node) (*Node, error) {
	return graph.Apply(op.Concat{Axis: axis}, parts...)
}

// Pad adds zeros. Each margin is the count before and after, and the last belongs to the last axis.
func Pad(x *Node, margins ...[2]int) (*Node, error) {
	return graph.Apply(op.Pad{Margins: slices.Clone(margins)}, x)
}

// EdgeOptions says how [PadEdges] extends images.
type EdgeOptions struct {
	Margins [4]int // top, bottom, left, right
	Reflect bool   // mirrors the image about its edge pixels, which the default repeats
	Layout  ir.Layout
}

// PadEdges extends images with their own pixels.
func PadEdges(x *Node, o EdgeOptions) (*Node, error) { return graph.Apply(op.PadEdges(o), x) }

func init() {
	graph.Register(linear[op.Slice])
	graph.Register(linear[op.CropTo])
	graph.Register(linear[op.PadTo])
	graph.Register(linear[op.Part])
	graph.Register(linear[op.Pad])
	graph.Register(linear[op.PadEdges])
	graph.Register(func(c op.Concat, b backward, arg int) *expr {
		bounds := b.Shared(func() *expr {
			shapes := make([]*expr, len(b.In))
			for i, part := range b.In {
				shapes[i] = part.Shape()
			}
			return graph.NewExpr(op.PartBounds(c), shapes...)
		})
		return b.Grad.Apply(op.Part(c), bounds.Apply(op.Slice{Start: arg, End: arg + 2, Step: 1}))
	})
}
