package exec

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCacheIsBoundedInBytes(t *testing.T) {
	c := newCache()
	for i := range 100 {
		c.put(fmt.Sprint(i%50), i, cacheBytes/10)
		require.NotNil(t, c.get("0"), "what is in use stays")
		require.LessOrEqual(t, c.bytes, cacheBytes)
	}
	require.Equal(t, 9, c.entries.Len())
	require.Equal(t, 99, c.get("49"))
}
