package plan

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTenantsThatMeetInTimeNeverMeetInTheArena(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 30, largest + 1500} {
		tenants, load := make([]*tenant, count), make([]int, count+50)
		peak := 0
		for i := range tenants {
			tenants[i] = &tenant{first: i, last: i + random.IntN(50), size: 64 << random.IntN(8)}
			for step := i; step <= tenants[i].last; step++ {
				load[step] += tenants[i].size
				peak = max(peak, load[step])
			}
		}
		room := house(tenants)
		require.LessOrEqual(t, room, peak*3/2)
		for i, a := range tenants {
			require.LessOrEqual(t, a.offset+a.size, room)
			for _, b := range tenants[i+1 : min(a.last+1, count)] {
				require.True(t, a.offset+a.size <= b.offset || b.offset+b.size <= a.offset, "%+v and %+v", a, b)
			}
		}
	}
}
