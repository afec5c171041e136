package cuda

import (
	"testing"

	"github.com/eddy/eddy/device"
)

// For the tests that import the executor, which imports this package.

var Emulator, Slow = emulator, slow

func OpenFirst(t *testing.T) device.Remote { return openWith(t, "", preferOwn) }
