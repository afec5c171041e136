package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func topK[T ir.Number](p ir.TopK, s signature) kernel {
	in, out := viewAlong(s.in[0].Shape, p.Axis), viewAlong(s.out.Shape, p.Axis)
	return func(c *call) {
		c.Range(in.matrices*in.cols, in.rows, func(s *team.Scratch, lo, hi int) {
			best := ranking{team.Take[int64](s, out.rows), team.Take[int64](s, out.rows)}
			for line := lo; line < hi; line++ {
				matrix, col := line/in.cols, line%in.cols
				rankLine(best, operand[T](c, 0)[in.start(matrix, col):], in, p.Smallest)
				best.drain(result[int64](c)[out.start(matrix, col):], out.cols)
			}
		})
	}
}

// orderKey is an integer that sorts as x does, with NaN above all and the two zeros equal.
func orderKey[T ir.Number](x T) int64 {
	switch isInteger := T(1)/2 == 0; {
	case isInteger:
		return int64(x)
	case isNaN(x):
		return math.MaxInt64
	}
	bits := int64(math.Float64bits(float64(x)))
	sign := bits >> 63
	return (bits&math.MaxInt64 ^ sign) - sign
}

// rankLine fills the ranking with the best elements of the first column of a matrix.
func rankLine[T ir.Number](best ranking, line []T, v axisView, smallest bool) {
	var flip int64 // Inverting a key's bits reverses the order.
	if smallest {
		flip = -1
	}
	k := len(best.keys)
	for i := range k {
		best.keys[i] = orderKey(line[i*v.cols]) ^ flip
		best.places[i] = int64(i)
	}
	for i := k/2 - 1; i >= 0; i-- {
		best.sink(i, k, best.keys[i], best.places[i])
	}
	worst := line[int(best.places[0])*v.cols]
	for i := k; i < v.rows; i++ {
		x := line[i*v.cols]
		if smallest && x >= worst || !smallest && x <= worst { // Most elements end here, without a key.
			continue
		}
		if key := orderKey(x) ^ flip; key > best.keys[0] {
			best.sink(0, k, key, int64(i))
			worst = line[int(best.places[0])*v.cols]
		}
	}
}

// ranking is a binary heap with the worst element at its root. A lower key is worse, and of equal keys the later place.
// It does without container/heap, whose calls through an interface would take most of the time.
type ranking struct{ keys, places []int64 }

func isWorse(key, place, otherKey, otherPlace int64) bool {
	return key < otherKey || key == otherKey && place > otherPlace
}

// sink puts an element in the place of another, and moves it down the first size entries until the heap is in order.
func (r ranking) sink(at, size int, key, place int64) {
	keys, places := r.keys[:size], r.places[:size]
	for child := 2*at + 1; child < size; child = 2*at + 1 {
		if child+1 < size && isWorse(keys[child+1], places[child+1], keys[child], places[child]) {
			child++
		}
		if isWorse(key, place, keys[child], places[child]) {
			break
		}
		keys[at] = keys[child]
		places[at] = places[child]
		at = child
	}
	r.keys[at] = key
	r.places[at] = place
}

// drain writes the places, best first and stride apart.
func (r ranking) drain(dst []int64, stride int) {
	for last := len(r.keys) - 1; last >= 0; last-- {
		dst[last*stride] = r.places[0]
		r.sink(0, last, r.keys[last], r.places[last])
	}
}
