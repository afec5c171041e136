package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAllocationsThatMeetInTimeNeverMeetInTheArena(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 30, maxPacked + 1500} {
		allocations, load := make([]*allocation, count), make([]int, count+50)
		peak := 0
		for i := range allocations {
			allocations[i] = &allocation{first: i, last: i + random.IntN(50), size: 64 << random.IntN(8)}
			for step := i; step <= allocations[i].last; step++ {
				load[step] += allocations[i].size
				peak = max(peak, load[step])
			}
		}
		size := assignOffsets(allocations)
		require.LessOrEqual(t, size, peak*3/2)
		for i, a := range allocations {
			require.LessOrEqual(t, a.offset+a.size, size)
			for _, b := range allocations[i+1 : min(a.last+1, count)] {
				require.True(t, a.offset+a.size <= b.offset || b.offset+b.size <= a.offset, "%+v and %+v", a, b)
			}
		}
	}
}
