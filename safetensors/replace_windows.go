package safetensors

import (
	"io"

	"github.com/natefinch/atomic"
)

// replace puts a file in place once all of it is on the disk.
func replace(path string, contents io.Reader) error { return atomic.WriteFile(path, contents) }
