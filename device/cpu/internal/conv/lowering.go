package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
)

// lowering turns a problem into matrix products, sums[c] += sources[a] · weights[b], where each of the three is a stack
// of matrices, called planes. A plane of sources or of sums has a row for each position, or for each tile of positions.
type lowering[T simd.Float] interface {
	Plan() productPlan
	// Screen finds the rows that the lowering cannot compute accurately from this src.
	Screen(t *team.Team, src []T) screening[T]
	// EachPositions lists the positions that some rows cover. Some may lie past the image's edge.
	EachPositions(rows span, f func(positionRun))
	// Gather fills the planes of sources for some rows, from src.
	Gather(s *team.Scratch, sources planes[T], src image[T], rows span)
	// Scatter turns the planes of sums for some rows into pixels of dst.
	Scatter(s *team.Scratch, dst image[T], sums planes[T], rows span, finish epilogue[T])
	// GatherSums is the transpose of Scatter, for the weight's gradient.
	GatherSums(s *team.Scratch, sums planes[T], dst image[T], rows span)
	// Pack fills part of the planes of weights from a block of taps.
	Pack(s *team.Scratch, weights planes[T], block tapBlock[T])
	// Unpack is the transpose of Pack.
	Unpack(s *team.Scratch, block tapBlock[T], weights planes[T])
}

// positionRun is count positions along line y of image n, which lie spacing apart from x on. See [axis] for positions.
type positionRun struct{ n, y, x, spacing, count int }

// productPlan is what the driver and the cost model know of a lowering.
type productPlan struct {
	rows          int
	sources, sums int       // the numbers of planes
	products      []product // one for each plane of weights, ordered by c
	depth         int       // the largest depth of a product
	moves         float64   // the cycles to move one vector into or out of a plane
	calls         int       // the calls of vector kernels that move them all
}

// product is one matrix product, by the indices of its three planes. Its inner dimension is depth times the channels of src.
type product struct{ a, b, c, depth int }

// eachRun takes rows as the cells of a grid of down × across for each image, and cuts them into runs along its lines.
// limit says how long a run from a given column may be. f is told how far into rows each run starts.
func eachRun(rows span, down, across int, limit func(col int) int, f func(row, n, line, col, count int)) {
	for row := 0; row < rows.count; {
		at := rows.lo + row
		line, col := at/across, at%across
		count := min(rows.count-row, limit(col))
		f(row, line/down, line%down, col, count)
		row += count
	}
}
