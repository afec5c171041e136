package nodes

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// PatchOptions says where the patches of [Unfold] and [Fold] lie. Pairs are height, then width. Stride and Dilation default to 1.
type PatchOptions struct {
	Kernel, Stride, Padding, Dilation [2]int
}

// FoldOptions adds the size of the images that [Fold] makes.
type FoldOptions struct {
	PatchOptions
	Like *Node  // takes the size of these NCHW images
	Size [2]int // otherwise
}

// Unfold lists the patches of NCHW images, as PyTorch's unfold does. The result has
// shape [N, C * kernel height * kernel width, patches], with the patches row by row.
func Unfold(x *Node, o PatchOptions) (*Node, error) {
	down, across, err := o.windows("unfold")
	if err != nil {
		return nil, err
	}
	return build1(x, func(x *expr) *expr {
		if rank(x) != 4 {
			return graph.Failed("unfold: x must have 4 axes (NCHW), but has shape %v", x.Type.Shape)
		}
		rows, cols := down.count(lengthOf(x, 2)), across.count(lengthOf(x, 3))
		padded := x.Apply(op.Pad{Margins: [][2]int{down.margin(), across.margin()}})
		var patches *expr
		if down.tiles() && across.tiles() { // The patches are the image's elements in another order.
			height, width := fixedLengths(down.kernel), fixedLengths(across.kernel)
			covered := padded.Apply(op.CropTo{Axes: []int{2, 3}}, listOf(lengthsOf(x, 0, 2), rows.Mul(height), cols.Mul(width)))
			patches = transposed(regrouped(covered, 2, 4, rows, height, cols, width), 0, 1, 3, 5, 2, 4)
		} else { // Each line becomes one line for each column of the kernel, and then whole lines are selected.
			lines := selected(padded, 3, across.places(cols))
			lines = regrouped(lines, 2, 4, lengthOf(padded, 2).Scale(float64(across.kernel)), cols)
			patches = selected(lines, 2, patchLines(down, across, rows))
		}
		return reshapedTo(patches, lengthOf(x, 0), lengthOf(x, 1).Scale(float64(down.kernel*across.kernel)), rows.Mul(cols))
	})
}

// Fold is the transpose of [Unfold]: it adds patches into their places in NCHW images.
func Fold(patches *Node, o FoldOptions) (*Node, error) {
	down, across, err := o.windows("fold")
	if err != nil {
		return nil, err
	}
	return buildOptional(func(in []*expr) *expr {
		x, like := in[0], in[1]
		height, width := fixedLengths(o.Size[0]), fixedLengths(o.Size[1])
		switch {
		case x == nil:
			return graph.Failed("fold: the patches are nil")
		case rank(x) != 3:
			return graph.Failed("fold: the patches must have 3 axes, but have shape %v", x.Type.Shape)
		case like != nil && rank(like) != 4:
			return graph.Failed("fold: Like must have 4 axes (NCHW), but has shape %v", like.Type.Shape)
		case like != nil:
			height, width = lengthOf(like, 2), lengthOf(like, 3)
		case min(o.Size[0], o.Size[1]) < 1 || max(o.Size[0], o.Size[1]) > op.MaxSide:
			return graph.Failed("fold: Size must be from 1 to %d, but is %v", op.MaxSide, o.Size)
		}
		rows, cols, cells := down.count(height), across.count(width), down.kernel*across.kernel
		x = required(x, lengthsOf(x, 1, 3), listOf(roundedDown(lengthOf(x, 1), cells), rows.Mul(cols)),
			"fold", "the last two axes have lengths %v, but the kernel and the size call for %v")
		x = regrouped(x, 1, 3, lengthOf(x, 1).Div(fixedLengths(cells)), rows.Scale(float64(cells)), cols)
		lines := scattered(x, 2, patchLines(down, across, rows), down.padded(height).Scale(float64(across.kernel)))
		lines = regrouped(lines, 2, 4, down.padded(height), cols.Scale(float64(across.kernel)))
		images := scattered(lines, 3, across.places(cols), across.padded(width))
		return across.unpadded(down.unpadded(images, 2, height), 3, width)
	}, patches, o.Like)
}

func (o PatchOptions) windows(name string) (down, across slidingWindow, err error) {
	stride, dilation := cmp.Or(o.Stride, [2]int{1, 1}), cmp.Or(o.Dilation, [2]int{1, 1})
	down = slidingWindow{name, o.Kernel[0], stride[0], o.Padding[0], dilation[0]}
	across = slidingWindow{name, o.Kernel[1], stride[1], o.Padding[1], dilation[1]}
	return down, across, cmp.Or(down.check(), across.check())
}

// patchLines lists, for each cell of the kernel and each row of patches, which line holds it.
// The lines are those of the padded image, each repeated for every column of the kernel.
func patchLines(down, across slidingWindow, rows *expr) *expr {
	first := unsqueezed(down.table(rows), 1).Scale(float64(across.kernel))
	return merged(first.Add(onAxis(countTo(fixedLengths(across.kernel)), 1, 3)), 0, 3)
}

// slidingWindow is a kernel's geometry along one axis.
type slidingWindow struct {
	operator                          string // as errors call it
	kernel, stride, padding, dilation int
}

func (w slidingWindow) check() error {
	if err := cmp.Or(
		inRange("Kernel", float64(w.kernel), 1, op.MaxSide), inRange("Stride", float64(w.stride), 1, op.MaxSide),
		inRange("Padding", float64(w.padding), 0, op.MaxSide), inRange("Dilation", float64(w.dilation), 1, op.MaxSide),
	); err != nil {
		return fmt.Errorf("%s: %w", w.operator, err)
	}
	return nil
}

// extent is the distance from a window's first cell to just past its last.
func (w slidingWindow) extent() int { return (w.kernel-1)*w.dilation + 1 }

// tiles reports whether the windows lie side by side, with no gap and no overlap.
func (w slidingWindow) tiles() bool { return w.stride == w.kernel && w.dilation == 1 }

func (w slidingWindow) margin() [2]int { return [2]int{w.padding, w.padding} }

func (w slidingWindow) padded(length *expr) *expr { return length.Shift(float64(2 * w.padding)) }

// unpadded cuts the padding off an axis, which leaves that length.
func (w slidingWindow) unpadded(x *expr, axis int, length *expr) *expr {
	return x.Apply(op.Narrow{Axis: axis}, fixedLengths(w.padding), length)
}

// count is the number of windows along an axis of that length. It is an error if none fits.
func (w slidingWindow) count(length *expr) *expr {
	padded, extent := w.padded(length), fixedLengths(w.extent())
	padded = required(padded, padded, padded.Zip(ir.Max, extent), w.operator, "an axis has length %d with its padding, but the kernel spans %d")
	return padded.Sub(extent).Div(fixedLengths(w.stride)).Shift(1)
}

// table has a row for each cell of the kernel, with that cell's place in the padded axis for each of count windows.
func (w slidingWindow) table(count *expr) *expr {
	cells := countBetween(fixedLengths(0), fixedLengths(w.extent()), w.dilation)
	return unsqueezed(cells, 1).Add(countTo(count).Scale(float64(w.stride)))
}

// places is the table as one vector.
func (w slidingWindow) places(count *expr) *expr { return merged(w.table(count), 0, 2) }
