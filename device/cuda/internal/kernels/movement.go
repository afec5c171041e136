package kernels

import (
	"slices"

	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

const (
	movesPerThread = 4
	squareSide     = 32
	squareCells    = squareSide * (squareSide + 1) // padded, so that a column lies in all the banks
)

// Move is the parameter of a strided copy. Its nest has the strides of To and then From.
type Move struct {
	To, From Ref
	Count    int
	Nest     Nest
}

// Turn is the parameter of a transposition. Size[0] is contiguous in To, and Size[1] in From; the nest has the other axes.
type Turn struct {
	To, From           Ref
	Size               [2]int
	ToPitch, FromPitch int
	Squares            [2]Divisor
	Nest               Nest
}

// view is a strided tensor.
type view struct {
	at      Ref
	strides []int
}

func dense(at Ref, shape ir.Shape) view { return view{at, shape.Strides()} }

func boxed(at Ref, whole ir.Type, box ir.Box) view {
	v := dense(at, whole.Shape)
	for axis, stride := range v.strides {
		v.at += Ref(box.Start[axis] * stride * whole.DType.Size())
		v.strides[axis] *= box.Step[axis]
	}
	return v
}

func (b *builder) copy(to, from Ref, bytes int) {
	b.move(ir.Type{DType: ir.Uint8, Shape: ir.Shape{bytes}}, view{to, []int{1}}, view{from, []int{1}})
}

func (b *builder) clear(at Ref, bytes int) { b.copy(at, 0, bytes) }

func (b *builder) transpose(to, from Ref, t ir.Type, p ir.Transpose) {
	shape := ir.Permute(t.Shape, p.Order)
	b.move(t.Shaped(shape), dense(to, shape), view{from, ir.Permute(t.Shape.Strides(), p.Order)})
}

func (b *builder) concat(p ir.Concat) {
	to := dense(result, b.Result.Shape)
	for i, t := range b.Operands {
		b.move(t, to, dense(operand(i), t.Shape))
		to.at += Ref(t.Shape[p.Axis:].Size() * t.DType.Size())
	}
}

// move copies as many elements as t has.
func (b *builder) move(t ir.Type, to, from view) {
	const worthTurning = 8
	list, size := loops(t.Shape, to.strides, from.strides), t.DType.Size()
	first, i := list[0], slices.IndexFunc(list, func(l loop) bool { return l.strides[1] == 1 })
	if i > 0 && first.strides[0] == 1 && first.strides[1] != 0 && min(first.count, list[i].count) >= worthTurning {
		across, rest := list[i], slices.Concat(list[1:i], list[i+1:])
		squares := [2]Divisor{by(intmath.CeilDiv(first.count, squareSide)), by(intmath.CeilDiv(across.count, squareSide))}
		launch(b, "movement", named("turn", size), grid{squares[0].Value * squares[1].Value * steps(rest), blockThreads, squareCells * size},
			Turn{to.at, from.at, [2]int{first.count, across.count}, across.strides[0], first.strides[1], squares, b.nest(rest)})
		return
	}
	if first.strides[0] == 1 && first.strides[1] == 1 {
		size = widen(list, size, to.at|from.at)
	}
	launch(b, "movement", named("move", size), threads(intmath.CeilDiv(steps(list), movesPerThread)), Move{to.at, from.at, steps(list), b.nest(list)})
}

// widen rewrites a copy whose innermost loop is contiguous in the largest elements that keep it aligned, and returns their size.
func widen(list []loop, size int, addresses Ref) int {
	all := int(addresses) | list[0].count*size
	for _, l := range list[1:] {
		all |= l.strides[0]*size | l.strides[1]*size
	}
	wide := min(all&-all, 16)
	if wide == 2 {
		return size
	}
	list[0].count /= wide / size
	for i := 1; i < len(list); i++ {
		list[i].strides[0] /= wide / size
		list[i].strides[1] /= wide / size
	}
	return wide
}
