package cpu

import (
	"math"
	"math/bits"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

func topK[T ir.Number](p ir.TopK, s signature) kernel {
	in, out := viewAlong(s.in[0].Shape, p.Axis), viewAlong(s.out.Shape, p.Axis)
	// A heap is faster for a few elements of a line, and a radix sort for a large share of a long one.
	rank := rankByHeap[T]
	if in.rows >= 128 && 8*out.rows >= in.rows {
		rank = rankBySort[T]
	}
	return func(c *call) {
		c.Range(in.matrices*in.cols, in.rows, func(s *team.Scratch, lo, hi int) {
			for line := lo; line < hi; line++ {
				matrix, col := line/in.cols, line%in.cols
				s.Scope(func() {
					dst := result[int64](c)[out.start(matrix, col):]
					for i, place := range rank(s, operand[T](c, 0)[in.start(matrix, col):], in, out.rows, p.Smallest) {
						dst[i*out.cols] = place
					}
				})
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
	pattern := int64(math.Float64bits(float64(x)))
	sign := pattern >> 63
	return (pattern&math.MaxInt64 ^ sign) - sign
}

// reversal gives the bits that are flipped in each key. Flipping them all reverses the order.
func reversal(isReversed bool) int64 {
	if isReversed {
		return -1
	}
	return 0
}

// rankBySort lists the places of the k best elements in the first column of a matrix, by sorting all keys a byte at a time.
func rankBySort[T ir.Number](s *team.Scratch, line []T, v axisView, k int, smallest bool) []int64 {
	from, to := takeRanking(s, v.rows), takeRanking(s, v.rows)
	flip := reversal(!smallest) ^ math.MinInt64 // The sort takes the keys as unsigned, and puts the lowest first.
	var varying int64
	for i := range from.keys {
		from.keys[i] = orderKey(line[i*v.cols]) ^ flip
		from.places[i] = int64(i)
		varying |= from.keys[i] ^ from.keys[0]
	}
	for shift := bits.TrailingZeros64(uint64(varying)); shift < bits.Len64(uint64(varying)); shift += 8 {
		var starts [256]int32
		for _, key := range from.keys {
			starts[uint8(uint64(key)>>shift)]++
		}
		var total int32
		for digit, count := range &starts {
			starts[digit] = total
			total += count
		}
		for i, key := range from.keys {
			at := &starts[uint8(uint64(key)>>shift)]
			to.keys[*at] = key
			to.places[*at] = from.places[i]
			*at++
		}
		from, to = to, from
	}
	return from.places[:k]
}

// rankByHeap gives the same list by keeping the best elements so far in a heap.
func rankByHeap[T ir.Number](s *team.Scratch, line []T, v axisView, k int, smallest bool) []int64 {
	best, flip := takeRanking(s, k), reversal(smallest)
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
	for last := k - 1; last > 0; last-- { // The worst that is left goes to the end, which leaves the best in front.
		place := best.places[0]
		best.sink(0, last, best.keys[last], best.places[last])
		best.places[last] = place
	}
	return best.places
}

// ranking is the keys of some elements, and their places. As a binary heap it has the worst element at its root.
// It does without container/heap, whose calls through an interface would take most of the time.
type ranking struct{ keys, places []int64 }

func takeRanking(s *team.Scratch, size int) ranking {
	return ranking{team.Take[int64](s, size), team.Take[int64](s, size)}
}

// isWorse reports whether a key is the lower of two, or of equal ones has the later place.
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
