package exec

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cacheBytes bounds a machine's queries and plans. The newest two, a query and its plan, stay even if they are larger.
const cacheBytes = 64 << 20

// cache drops the entries that were used least recently. It is not safe for concurrent use.
type cache struct {
	entries *simplelru.LRU[string, entry]
	bytes   int
}

type entry struct {
	value any
	bytes int
}

func newCache() *cache {
	c := new(cache)
	// It fails only for a size that is not positive.
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ string, e entry) { c.bytes -= e.bytes })
	return c
}

func (c *cache) get(key string) any {
	e, _ := c.entries.Get(key)
	return e.value
}

func (c *cache) put(key string, value any, bytes int) {
	c.entries.Remove(key)
	c.entries.Add(key, entry{value, bytes + len(key)})
	c.bytes += bytes + len(key)
	for c.bytes > cacheBytes && c.entries.Len() > 2 {
		c.entries.RemoveOldest()
	}
}
