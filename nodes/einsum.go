package nodes

import (
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/einsum"
	"github.com/eddy/eddy/op"
)

// Einsum sums products of its operands as an equation such as "bij,bjk->bik" says, by PyTorch's rules: "..." stands for any
// axes, and without "->" the result has the letters that occur once, in order. Operands are multiplied from left to right.
func Einsum(equation string, operands ...*Node) (*Node, error) {
	return graph.Build(func(in []*expr) *expr {
		ranks := make([]int, len(in))
		for i, x := range in {
			ranks[i] = rank(x)
		}
		inputs, output, err := einsum.Parse(equation, ranks)
		if err != nil {
			return graph.Failed("einsum: %q: %w", equation, err)
		}
		product := labelled{in[0], inputs[0]}.diagonals()
		for i := 1; i < len(in); i++ {
			needed := slices.Concat(output, slices.Concat(inputs[i+1:]...))
			product = product.times(labelled{in[i], inputs[i]}.diagonals(), needed)
		}
		return product.summedTo(output).arranged(output)
	}, operands...)
}

// labelled is a tensor with a label for each axis.
type labelled struct {
	x      *expr
	labels einsum.Labels
}

// arranged puts the axes in the order of some lists of labels, which hold each of them once.
func (t labelled) arranged(lists ...einsum.Labels) *expr {
	return transposed(t.x, t.labels.Axes(slices.Concat(lists...))...)
}

// lengths lists the lengths of the axes that have those labels. It is nil if there are none.
func (t labelled) lengths(labels einsum.Labels) *expr {
	var lengths []*expr
	for _, axis := range t.labels.Axes(labels) {
		lengths = append(lengths, lengthOf(t.x, axis))
	}
	return listOf(lengths...)
}

// diagonals replaces each pair of axes that share a label with their diagonal.
func (t labelled) diagonals() labelled {
	for second, label := range t.labels {
		first := slices.Index(t.labels, label)
		if first == second || t.x.Err != nil {
			continue
		}
		length, last := lengthOf(t.x, first), len(t.labels)-2
		x := required(t.x, lengthOf(t.x, second), length, "einsum", "one letter stands for lengths %d and %d")
		others := slices.Delete(slices.Delete(t.x.Axes(), second, second+1), first, first+1)
		square := merged(transposed(x, append(slices.Clone(others), first, second)...), last, last+2)
		var labels einsum.Labels
		for _, axis := range others {
			labels = append(labels, t.labels[axis])
		}
		return labelled{selected(square, last, countTo(length).Mul(length.Shift(1))), append(labels, label)}.diagonals()
	}
	return t
}

// summedTo sums the axes whose labels are not needed.
func (t labelled) summedTo(needed einsum.Labels) labelled {
	axes := t.labels.Axes(t.labels.Without(needed))
	if len(axes) == 0 {
		return t
	}
	return labelled{squeezed(t.x.Sum(axes...), axes...), t.labels.Within(needed)}
}

// times multiplies two tensors, and sums the axes whose labels are not needed afterwards.
func (t labelled) times(u labelled, needed einsum.Labels) labelled {
	t = t.summedTo(slices.Concat(needed, u.labels))
	u = u.summedTo(slices.Concat(needed, t.labels))
	shared := t.labels.Within(u.labels)
	batch, inner := shared.Within(needed), shared.Without(needed)
	rows, cols := t.labels.Without(shared), u.labels.Without(shared)
	labels := slices.Concat(batch, rows, cols)
	if len(inner) == 0 {
		return labelled{t.spread(labels).Mul(u.spread(labels)), labels}
	}
	t.x = required(t.x, t.lengths(inner), u.lengths(inner), "einsum", "the axes that are summed have lengths %v in one operand and %v in another")
	left, isLeftTransposed := t.matrices(batch, rows, inner)
	right, isRightTransposed := u.matrices(batch, inner, cols)
	product := left.Apply(op.MatMul{Transpose: [2]bool{isLeftTransposed, isRightTransposed}}, right)
	if len(labels) == 0 {
		return labelled{product.Reshape(), nil}
	}
	return labelled{reshapedTo(product, lengthsOf(product, 0, len(batch)), t.lengths(rows), u.lengths(cols)), labels}
}

// spread gives the tensor an axis for each of the labels, in their order. Those that it lacks have length 1.
func (t labelled) spread(labels einsum.Labels) *expr {
	return unsqueezed(t.arranged(labels.Within(t.labels)), labels.Axes(labels.Without(t.labels))...)
}

// matrices joins the axes of the rows into one, and those of the columns into another. It
// leaves the matrices transposed if the tensor's last axis is one of the rows, which keeps that axis contiguous.
func (t labelled) matrices(batch, rows, cols einsum.Labels) (x *expr, isTransposed bool) {
	isTransposed = slices.Contains(rows, t.labels[len(t.labels)-1])
	if isTransposed {
		rows, cols = cols, rows
	}
	x = merged(t.arranged(batch, rows, cols), len(batch), len(batch)+len(rows))
	return merged(x, len(batch)+1, len(batch)+1+len(cols)), isTransposed
}
