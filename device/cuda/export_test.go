package cuda

import (
	"testing"

	"github.com/eddy/eddy/device"
)

// For the tests that import the executor, which imports this package.

var Emulator, Slow, FullSize = emulator, slow, fullSize

func OpenFirst(t *testing.T) device.Remote { return openWith(t, "", preferOwn) }

func OpenWithCuDNN(t *testing.T) (d device.Remote, plans func() int) {
	g := openWith(t, "", preferCuDNN)
	return g, g.cudnnPlans
}
