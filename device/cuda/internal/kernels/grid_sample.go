package kernels

import "github.com/eddy/eddy/ir"

// GridSample is the parameter of [ir.GridSample]. Its pixels are those of the output.
type GridSample struct {
	Image, Grid, Gradient  Ref
	CubicWeights           Ref `c:"double"`
	Pixels, Channels       int
	Width, Height, Threads Divisor // the last for each pixel
	Across, Down           ir.SampleAxis
	Order                  [2]int32
	Padding                int32
	Nearest                bool
	Sums                   Sums
}

func (b *builder) gridSample(g ir.GridSample) {
	image, output := g.Shapes(b.Operands, b.Result)
	in, out := g.Layout.Images(image), g.Layout.Images(output)
	p := GridSample{
		Grid: operand(1), Pixels: out.N * out.H * out.W, Channels: in.C, Width: by(out.W), Height: by(out.H),
		Across: g.Axis(in.W), Down: g.Axis(in.H), Order: [2]int32{int32(g.Order[0]), int32(g.Order[1])},
		Padding: int32(g.Padding), Nearest: g.Mode == ir.SampleNearest, Sums: Sums{Out: result},
	}
	name, lanes := "sample", lanesFor(in.C)
	if g.Mode == ir.SampleBicubic {
		name, lanes = "cubic_sample", 1
		p.CubicWeights = tabulate(b, ir.CubicWeights[:])
	}
	run := func(kernel string, perPixel int) {
		p.Threads = by(perPixel)
		launch(b, "grid_sample", kernel, threads(p.Pixels*perPixel), p)
	}
	switch g.Find {
	case ir.SampleOutput:
		p.Image = operand(0)
		run(forLanes(name, lanes, b.dtype()), in.C/lanes)
	case ir.SampleGrid:
		p.Image, p.Gradient = operand(0), operand(2)
		run(forLanes(name+"_grid", lanes, b.dtype()), min(1<<log2(in.C/lanes), 8))
	case ir.SampleImage:
		b.scatter(out.H*out.W*g.Taps()*g.Taps(), func(sums Sums) {
			p.Gradient, p.Sums = operand(0), sums
			run(named(name+"_image", b.dtype()), min(in.C, 16))
		})
	}
}
