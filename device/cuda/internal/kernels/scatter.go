package kernels

import "github.com/eddy/eddy/ir"

// Sums is a result that is added up in fixed point: Bits of each word lie below a cell's largest term. Other kernels use only Out.
type Sums struct {
	Out       Ref
	Words     Ref `c:"u64"`
	Exponents Ref `c:"int"`
	Count     int
	Bits      int32
	Measuring bool
}

// Gather is the parameter of [ir.Gather]. Its nest walks the picked elements, through the whole tensor but for its axis, and the index.
type Gather struct {
	In                    Ref
	Index                 Ref `c:"i64"`
	Fault                 Ref `c:"Fault"`
	Count, Length, Stride int
	Sums                  Sums
	Nest                  Nest
}

// Warp is the parameter of [ir.Warp].
type Warp struct {
	Image, Flow, Gradient  Ref
	Pixels, Channels       int
	Width, Height, Threads Divisor // the last for each pixel
	Order                  [2]int32
	Border                 bool
	Sums                   Sums
}

// scatter runs both passes of a kernel that adds at most that many terms to a cell of the result.
func (b *builder) scatter(terms int, pass func(Sums)) {
	count, wordBytes := b.Result.Shape.Size(), 2*b.Result.Bytes()
	size := roundUp(wordBytes+4*count, 16)
	words := b.scratch(size)
	b.clear(words, size)
	sums := Sums{result, words, words + Ref(wordBytes), count, int32(62 - log2(terms)), true}
	pass(sums)
	sums.Measuring = false
	pass(sums)
	launch(b, "scatter", named("settle", b.dtype()), threads(count), sums)
}

func (b *builder) gather(g ir.Gather) {
	whole, picked := b.Operands[0].Shape, b.Result.Shape
	if g.Scatter {
		whole, picked = picked, whole
	}
	strides := whole.Strides()
	p := Gather{In: operand(0), Index: operand(1), Fault: fault, Count: picked.Size(), Length: whole[g.Axis], Stride: strides[g.Axis]}
	strides[g.Axis] = 0
	p.Nest = b.nest(loops(picked, strides, broadcastStrides(b.Operands[1].Shape, len(picked))))
	pass := func(sums Sums) {
		p.Sums = sums
		launch(b, "scatter", named("gather", b.dtype()), threads(p.Count), p)
	}
	if g.Scatter {
		b.scatter(picked[g.Axis], pass)
	} else {
		pass(Sums{Out: result})
	}
}

func (b *builder) warp(w ir.Warp) {
	im := w.Layout.Images(b.Operands[0].Shape)
	p := Warp{
		Flow: operand(1), Pixels: im.N * im.H * im.W, Channels: im.C, Width: by(im.W), Height: by(im.H),
		Order: [2]int32{int32(min(w.Order[0], 2)), int32(min(w.Order[1], 2))}, Border: w.Border, Sums: Sums{Out: result},
	}
	run := func(name string, perPixel int) {
		p.Threads = by(perPixel)
		launch(b, "scatter", name, threads(p.Pixels*perPixel), p)
	}
	switch lanes := lanesFor(im.C); w.Find {
	case ir.WarpOutput:
		p.Image = operand(0)
		run(forLanes("warp", lanes, b.dtype()), im.C/lanes)
	case ir.WarpFlow:
		p.Image, p.Gradient = operand(0), operand(2)
		run(forLanes("warp_flow", lanes, b.dtype()), min(1<<log2(im.C/lanes), 8))
	case ir.WarpImage:
		b.scatter(im.H*im.W, func(sums Sums) {
			p.Gradient, p.Sums = operand(0), sums
			run(named("warp_image", b.dtype()), min(im.C, 16))
		})
	}
}
