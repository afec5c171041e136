//go:build !linux

package memory

import "errors"

// Outside Linux every block is on Go's heap, and only an absurd size is refused.
const canMap = false

func limits(allocated int) []limit {
	return []limit{{name: "this system", bytes: 1 << 40, used: allocated, physical: true}}
}

func mapPages(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func unmapPages([]byte)            {}
func adviseHugePages([]byte)       {}
