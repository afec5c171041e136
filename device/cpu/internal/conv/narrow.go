package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// narrow serves a dst with too few channels to fill a vector, by running vectors over
// a whole line of taps. For each line of dst it multiplies lines of src, in place, by
// all the taps across at once, and then adds up the products that belong to each pixel.
type narrow[T simd.Float] struct {
	*problem
	width int // the number of products of one pixel of src, padded to whole vectors
}

func newNarrow[T simd.Float](p *problem) (narrow[T], bool) {
	const widest = 128
	width := simd.Padded[T](p.tapsAcross * p.n)
	return narrow[T]{p, width}, p.find != ir.ConvWeight && width <= widest && p.src.W*width <= ir.MaxLength
}

func (r narrow[T]) Cost() float64 {
	terms := func(a axis) (total int) {
		for _, p := range a.phases {
			total += p.positions * len(p.terms)
		}
		return total
	}
	multiplying := float64(terms(r.axes[0])*r.src.W) * float64(r.k+startCost) * multiplyCost[T](r.width)
	adding := float64(r.dst.H*(terms(r.axes[1])+2*r.dst.W)) * 2 * vectors[T](r.n)
	packing := 2 * r.readingCost() // Its transposes are too short for vectors.
	return packing + float64(r.dst.N)*(multiplying+adding+callCost*float64(terms(r.axes[0])+2*r.dst.H))
}

// contributions lists, for each pixel of a line of dst, where its products start.
func (r narrow[T]) contributions() simd.Taps[T] {
	across := r.axes[1]
	taps := simd.Taps[T]{Inputs: r.src.W*r.width - r.n + 1, Start: []int32{0}}
	for x := range r.dst.W {
		for _, term := range across.phases[x%across.dstStep].terms {
			if col := x/across.dstStep*across.srcStep + term.offset; col >= 0 && col < r.src.W {
				taps.Index = append(taps.Index, int32(col*r.width+term.tap*r.n))
				taps.Weight = append(taps.Weight, 1)
			}
		}
		taps.Start = append(taps.Start, int32(len(taps.Index)))
	}
	return taps
}

// pack lays the weights out as [group][tap down][k][tap across][n].
func (r narrow[T]) pack(t *team.Team, weight []T) planes[T] {
	down := r.taps / r.tapsAcross
	packed := takePlanes[T](&t.Scratch, r.groups*down, r.k, r.width)
	t.Range(r.groups*r.k, 4*r.n*r.taps, func(_ *team.Scratch, lo, hi int) {
		for i := lo; i < hi; i++ {
			group, k := i/r.k, i%r.k
			filters := simd.Rows(weight[(group*r.n*r.k+k)*r.taps:], r.k*r.taps)
			if r.find == ir.ConvInput {
				filters = simd.Rows(weight[i*r.n*r.taps:], r.taps)
			}
			for y := range down {
				simd.Transpose(simd.Rows(packed.matrix(group*down+y, k).Data, r.n), filters.At(0, y*r.tapsAcross), r.n, r.tapsAcross)
			}
		}
	})
	return packed
}

func (r narrow[T]) kernel() Kernel[T] {
	contributions, down := r.contributions(), r.axes[0]
	return func(t *team.Team, dst, src, weight, bias []T, done team.BlockFunc) {
		packed := r.pack(t, weight)
		t.Range(r.dst.N*r.dst.H, r.src.W*r.src.C, func(s *team.Scratch, lo, hi int) {
			products := team.Take[T](s, r.src.W*r.width)
			for i := lo * r.groups; i < hi*r.groups; i++ {
				n, y, group := i/r.groups/r.dst.H, i/r.groups%r.dst.H, i%r.groups
				from := newImage(r.src, src, span{group * r.k, r.k})
				to := newImage(r.dst, dst, span{group * r.n, r.n}).pixels(n, y, 0, 1)
				clear(products)
				for _, term := range down.phases[y%down.dstStep].terms {
					if line := y/down.dstStep*down.srcStep + term.offset; line >= 0 && line < r.src.H {
						simd.Multiply(s, false, simd.Rows(products, r.width), from.pixels(n, line, 0, 1), packed.matrix(group*r.taps/r.tapsAcross+term.tap, 0), r.src.W, r.width, r.k, true, nil)
					}
				}
				contributions.Gather(to, simd.Rows(products, 1), r.n)
				epilogue[T]{bias, r.activation}.from(group*r.n).apply(to, r.dst.W, r.n)
			}
			r.reportLines(s, done, lo, hi)
		})
	}
}
