package synth

import "math"

// tile is a square of values that repeats in both directions. Its size is a power of two.
type tile struct {
	size   int
	values []float32
}

func newTile(size int) tile { return tile{size, make([]float32, size*size)} }

func tileOf(size int, valueAt func(x, y int) float32) tile {
	t := newTile(size)
	for y := range size {
		row := t.row(y)
		for x := range row {
			row[x] = valueAt(x, y)
		}
	}
	return t
}

func (t tile) row(y int) []float32 { return t.values[y&(t.size-1)*t.size:][:t.size] }

func (t tile) at(x, y int) float32 { return t.values[y&(t.size-1)*t.size+x&(t.size-1)] }

// blur applies a binomial filter, whose standard deviation is 1, in place.
func (t tile) blur() {
	binomial := func(a, b, c, d, e float32) float32 { return (a + e + 4*(b+d) + 6*c) * (1.0 / 16) }
	across := newTile(t.size)
	mask := t.size - 1
	for y := range t.size {
		in, out := t.row(y), across.row(y)
		for x := range out {
			out[x] = binomial(in[(x-2)&mask], in[(x-1)&mask], in[x], in[(x+1)&mask], in[(x+2)&mask])
		}
	}
	for y := range t.size {
		a, b, c, d, e := across.row(y-2), across.row(y-1), across.row(y), across.row(y+1), across.row(y+2)
		out := t.row(y)
		for x := range out {
			out[x] = binomial(a[x], b[x], c[x], d[x], e[x])
		}
	}
}

// standardize gives the values mean 0 and standard deviation 1, in place.
func (t tile) standardize() {
	var sum, squares float64
	for _, v := range t.values {
		sum += float64(v)
		squares += float64(v * v)
	}
	count := float64(len(t.values))
	mean := sum / count
	scale := float32(1 / math.Sqrt(squares/count-mean*mean))
	for i, v := range t.values {
		t.values[i] = (v - float32(mean)) * scale
	}
}
