package conv

import "github.com/eddy/eddy/internal/intmath"

// span is the items from lo up to lo+count.
type span struct{ lo, count int }

// piece returns piece i of a length that is cut into pieces of a given size.
func piece(i, size, length int) span { return span{i * size, min(size, length-i*size)} }

// evenPieces gives the size, a multiple of unit, that cuts a length evenly into pieces of at most about limit.
func evenPieces(length, limit, unit int) int {
	size := intmath.CeilDiv(length, intmath.CeilDiv(length, limit))
	return min(intmath.CeilDiv(size, unit)*unit, length)
}

// runsWhere lists the runs of items, within a span, that pass a test.
func runsWhere(all span, test func(i int) bool) (runs []span) {
	for i := all.lo; i < all.lo+all.count; i++ {
		switch last := len(runs) - 1; {
		case !test(i):
		case last >= 0 && runs[last].lo+runs[last].count == i:
			runs[last].count++
		default:
			runs = append(runs, span{i, 1})
		}
	}
	return runs
}
