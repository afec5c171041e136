package kernels

import (
	"math"
	"slices"

	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// Product is the parameter of the kernels that multiply the patches of an image by a factor: every convolution and matrix product.
//
// For pixel (y, x), tap (i, j) of a patch is the image at (y, x)*Step + (i, j)*TapStep + the problem's origin, or zero outside it.
// The sum is over the patch. The transposed kernels sum over the pixels instead, and write [group, column, tap, channel].
type Product struct {
	Out, Image                Ref
	Packed                    Ref `c:"char"`
	Problems                  Ref `c:"Problem"`
	Factor                    Factor
	Epilogue                  Epilogue
	Size, Step, TapStep       [2]int
	Pitch                     int    // between the image's pixels
	OutStrides                [3]int // between images, rows and pixels
	Channels, Columns, Groups Divisor
	ProblemCount              Divisor
	RowTiles, ColumnTiles     Divisor
	PartSize                  int // between the results of the splits of the sum
	Splits                    int32
}

// Problem is one of a launch's products: a matrix of a batch, or the pixels of a transposed convolution that have the same taps.
type Problem struct {
	Image, Factor, Out        int // offsets
	FirstStep                 int // the steps of the problems before
	Pixels, Taps              int
	Origin                    [2]int
	Width, Height, TapsAcross Divisor
}

// Factor is a tensor with its strides. For the transposed kernels, a channel is a pixel.
type Factor struct {
	Data                   Ref
	Group, Column, Channel int
	Taps                   [2]int
}

// Epilogue is what happens to a sum before it is stored.
type Epilogue struct {
	Bias  Ref
	Slope float64
	Gated bool
}

// Finish is the parameter of the kernel that adds up parts. Its nest walks the result, through a part and the bias.
type Finish struct {
	Out, Parts      Ref
	Count, PartSize int
	Splits          int32
	Epilogue        Epilogue
	Nest            Nest
}

// product is a [Product] that has yet to be given a kernel.
type product struct {
	Product
	problems   []Problem
	imageSize  int // in elements
	transposed bool
}

// extent is the rows of a problem's result, and the depth of its sums.
func (p *product) extent(q Problem) (rows, depth int) {
	if p.transposed {
		return q.Taps * p.Channels.Value, q.Pixels
	}
	return q.Pixels, q.Taps * p.Channels.Value
}

// largest is the greatest extent among the problems.
func (p *product) largest() (rows, depth int) {
	for _, q := range p.problems {
		r, d := p.extent(q)
		rows, depth = max(rows, r), max(depth, d)
	}
	return rows, depth
}

// suitsTiles is false where most of a tile would be padding, and where 32 bits cannot number the pixels, a patch or the quads of the image.
func (p *product) suitsTiles() bool {
	const thin, small = 32, 4096
	rows, depth := p.largest()
	reach := 0
	for _, q := range p.problems {
		reach = max(reach, -q.Origin[0], -q.Origin[1], q.Origin[0], q.Origin[1], q.Taps*max(p.TapStep[0], p.TapStep[1], -p.TapStep[0], -p.TapStep[1]))
	}
	return p.Channels.Value*p.Columns.Value >= thin && float64(rows)*float64(depth)*float64(p.Columns.Value) >= small &&
		max(rows, depth, reach, p.Size[0], p.Size[1], p.Columns.Value*p.Groups.Value) <= maxTiledLength &&
		p.imageSize/p.Channels.Value*intmath.CeilDiv(p.Channels.Value, 4) <= math.MaxUint32
}

func (b *builder) multiply(p product) {
	p.Out, p.ProblemCount, p.Splits = result, by(len(p.problems)), 1
	if b.dtype() == ir.Float32 && p.suitsTiles() {
		b.tiled(p)
		return
	}
	rows, depth := p.largest()
	count := len(p.problems) * p.Groups.Value * p.Columns.Value * rows
	if !p.transposed {
		p.RowTiles = by(rows)
		b.inParts(p, "product", named("direct", b.dtype()), threads(count))
		return
	}
	// One thread adds up the splits, so there are no more of them than each has terms.
	p.RowTiles, p.Splits = by(p.problems[0].Taps), int32(min(intmath.CeilDiv(8*b.Processors*blockThreads, count), int(math.Sqrt(float64(depth)))))
	b.inParts(p, "product", named("direct_transposed", b.dtype()), threads(count*int(p.Splits)))
}

// inParts launches a product, and then finishes it if its sums are split or not in the result's order.
func (b *builder) inParts(p product, module, name string, g grid) {
	p.Problems = tabulate(b, p.problems)
	if p.Splits == 1 && !p.transposed {
		launch(b, module, name, g, p.Product)
		return
	}
	shape, epilogue := b.Result.Shape, p.Epilogue
	parts := view{strides: shape.Strides()}
	p.PartSize = shape.Size()
	if p.transposed {
		stored := ir.Shape{shape[0], shape[2], shape[3], p.Channels.Value}
		parts.strides, p.PartSize = ir.Permute(stored.Strides(), ir.ToNCHW.Order), stored.Size()
	}
	parts.at = b.scratch(int(p.Splits) * p.PartSize * b.dtype().Size())
	p.Out, p.Epilogue = parts.at, Epilogue{}
	launch(b, module, name, g, p.Product)
	b.finish(parts, p.Splits, p.PartSize, epilogue)
}

func (b *builder) finish(parts view, splits int32, partSize int, e Epilogue) {
	shape := b.Result.Shape
	bias := slices.Repeat([]int{0}, len(shape))
	if e.Bias != 0 {
		bias[len(shape)-1] = 1
	}
	launch(b, "product", named("finish", b.dtype()), threads(intmath.CeilDiv(shape.Size(), movesPerThread)),
		Finish{result, parts.at, shape.Size(), partSize, splits, e, b.nest(loops(shape, parts.strides, bias))})
}
