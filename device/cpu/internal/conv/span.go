package conv

import "github.com/eddy/eddy/device/cpu/internal/team"

// span is the items from lo up to lo+count.
type span struct{ lo, count int }

// piece returns piece i of a length that is cut into pieces of a given size.
func piece(i, size, length int) span { return span{i * size, min(size, length-i*size)} }

// evenPieces gives the size, a multiple of unit, that cuts a length evenly into pieces of at most about limit.
func evenPieces(length, limit, unit int) int {
	size := team.CeilDiv(length, team.CeilDiv(length, limit))
	return min(team.CeilDiv(size, unit)*unit, length)
}

// splitSpan cuts a span into the runs of items that pass a test and the runs that fail it.
func splitSpan(all span, test func(i int) bool) (passed, failed []span) {
	for i := all.lo; i < all.lo+all.count; i++ {
		runs := &failed
		if test(i) {
			runs = &passed
		}
		if last := len(*runs) - 1; last >= 0 && (*runs)[last].lo+(*runs)[last].count == i {
			(*runs)[last].count++
		} else {
			*runs = append(*runs, span{i, 1})
		}
	}
	return passed, failed
}
