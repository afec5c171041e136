package devicetest

import (
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

// preferred is the layout in which the executor asks for a primitive that prefers channels-last.
func (g *generator) preferred() ir.Layout {
	if g.unfused {
		return ir.NCHW
	}
	return ir.NHWC
}

func (g *generator) images(side int) ir.Images {
	return ir.Images{N: g.between(1, 2), C: oneOf(g, 1, 3, 8, 21, 36), H: g.between(1, side), W: g.between(1, side)}
}

func resample(g *generator) Case {
	in, dtype := g.images(24), oneOf(g, g.float(), g.float(), g.float(), ir.Uint8)
	p, most := ir.Resample{Layout: oneOf(g, ir.NCHW, ir.NHWC)}, oneOf(g, 2, 4, 16)
	for axis, n := range in.Size() {
		p.Axes[axis] = ir.NewTaps(n, g.between(1, 24), func(_ int, tap func(int, float64)) {
			first := g.IntN(n)
			if dtype == ir.Uint8 { // which is only ever resized by the nearest pixel
				tap(first, 1)
				return
			}
			for i := range g.IntN(most + 1) {
				tap(first+i, g.Float64())
			}
		})
	}
	x := g.noise(dtype, p.Layout.Shape(in))
	return caseOf(p, p.Layout.Resized(x.Shape, [2]int{p.Axes[0].Outputs(), p.Axes[1].Outputs()}), x)
}

func (g *generator) pool(layout ir.Layout, index bool) Case {
	in, p := g.images(20), ir.MaxPool{Index: index, Layout: layout}
	for axis, n := range in.Size() {
		kernel, stride := oneOf(g, 1, 2, 3, 7), g.between(1, 3)
		for lo := -g.IntN(kernel/2 + 1); lo < n; lo += stride {
			p.Axes[axis] = append(p.Axes[axis], ir.Span{Lo: int32(max(lo, 0)), Hi: int32(min(lo+kernel, n))})
		}
	}
	x := g.awkward(g.float(), layout.Shape(in))
	c := caseOf(p, layout.Resized(x.Shape, [2]int{len(p.Axes[0]), len(p.Axes[1])}), x)
	if index {
		c.Result.DType = ir.Int32
	}
	return c
}

func maxPool(g *generator) Case { return g.pool(g.preferred(), g.oneIn(2)) }

// pick follows the index of a pool, or one that points anywhere.
func pick(g *generator) Case {
	p := ir.Pick{Scatter: g.oneIn(2), Layout: oneOf(g, ir.NCHW, ir.NHWC)}
	pool := g.pool(p.Layout, true)
	x := pool.Operands[0]
	index, in := get(cpu.Evaluate(pool.Primitive, pool.Result, x)), p.Layout.Images(x.Shape)
	if g.oneIn(4) {
		index = g.fill(index.Type, func() float64 { return float64(g.IntN(in.H * in.W)) })
	}
	if p.Scatter {
		return caseOf(p, x.Shape, g.noise(x.DType, index.Shape), index)
	}
	return caseOf(p, index.Shape, x, index)
}

func conv(g *generator) Case {
	p, dtype := ir.Conv{Find: ir.ConvRole(g.IntN(3)), Groups: oneOf(g, 1, 1, 1, 2, 3), Layout: g.preferred()}, g.float()
	weight := ir.Shape{p.Groups * oneOf(g, 1, 2, 8, 19, 36), oneOf(g, 1, 3, 8, 17), oneOf(g, 1, 2, 3, 3, 5), oneOf(g, 1, 3, 3, 4)}
	var from, to [2]int
	for axis := range 2 {
		p.Stride[axis], p.Dilation[axis], p.Padding[axis] = oneOf(g, 1, 1, 2, 3), oneOf(g, 1, 1, 2), g.IntN(3)
		shrinkage := (weight[2+axis]-1)*p.Dilation[axis] + 1 - 2*p.Padding[axis]
		from[axis] = max(shrinkage, 1) + g.IntN(10)
		to[axis] = (from[axis]-shrinkage)/p.Stride[axis] + 1
	}
	n := g.between(1, 2)
	input := p.Layout.Shape(ir.Images{N: n, C: weight[1] * p.Groups, H: from[0], W: from[1]})
	output := p.Layout.Shape(ir.Images{N: n, C: weight[0], H: to[0], W: to[1]})
	shapes := [...][3]ir.Shape{ir.ConvOutput: {output, input, weight}, ir.ConvInput: {input, output, weight}, ir.ConvWeight: {weight, input, output}}[p.Find]
	operands := []ir.Tensor{g.noise(dtype, shapes[1]), g.noise(dtype, shapes[2])}
	if !g.unfused && p.Find != ir.ConvWeight {
		p.Bias = g.oneIn(2)
		if p.Bias {
			operands = append(operands, g.noise(dtype, shapes[0][3:]))
		}
		p.Activation = oneOf(g, nil, &ir.Gate{}, &ir.Gate{Slope: 0.1})
	}
	return caseOf(p, shapes[0], operands...)
}

func correlation(g *generator) Case {
	p := ir.Correlation{
		Find: ir.CorrelationRole(g.IntN(3)), Margin: oneOf(g, 0, g.between(-3, 3)), Reach: oneOf(g, 0, 1, 2, 4),
		Stride: g.between(1, 3), Signed: g.oneIn(5), Layout: g.preferred(),
	}
	least, side, dtype := max(2*p.Margin, 0), 2*p.Reach+1, g.float()
	im := ir.Images{N: g.between(1, 2), C: oneOf(g, 1, 5, 16, 36, 72), H: least + g.between(1, 7), W: least + g.between(1, 19)}
	image, cost := p.Layout.Shape(im), p.Layout.Shape(ir.Images{N: im.N, C: side * side, H: im.H - 2*p.Margin, W: im.W - 2*p.Margin})
	first, result := cost, image
	if p.Find == ir.CorrelationCost {
		first, result = image, cost
	}
	operands := []ir.Tensor{g.noise(dtype, first), g.noise(dtype, image)}
	if p.Signed {
		operands = append(operands, g.noise(dtype, image), g.noise(dtype, image))
	}
	return caseOf(p, result, operands...)
}
