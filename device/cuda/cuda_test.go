package cuda

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/internal/cudatest"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

var (
	onGPU    = flag.Bool("gpu", false, "test on the first real GPU, and skip what needs the emulator")
	requests = flag.Int("requests", 40, "of each kind, in the device suite")
	seed     = flag.Uint64("seed", 0, "of the device suite")
)

func emulator(t *testing.T) *cudatest.Emulator {
	if *onGPU {
		t.Skip("this is a test for the emulator")
	}
	return cudatest.Enable(t)
}

// openWith returns a GPU that shares nothing with other tests but its context.
func openWith(t *testing.T, which string, p preference) *gpu {
	if !*onGPU {
		t.Setenv("EDDY_CUDNN", emulator(t).Path)
	}
	t.Setenv("EDDY_CUDA_PREFER", string(p))
	d, err := new(system).Open(which)
	require.NoError(t, err)
	return d.(*gpu)
}

func noise(shape ...int) ir.Tensor {
	t := ir.Type{Shape: shape}
	return ir.Tensor{Type: t, Data: ir.Reinterpret[byte](testkit.Noise[float32](uint64(t.Bytes()), t.Shape.Size()))}
}

var precisions = []device.Precision{device.Float32, device.TF32, device.BFloat16}

func TestTheDeviceSuite(t *testing.T) {
	g := openWith(t, "", preferOwn)
	if !*onGPU {
		defer func(before cudatest.Held) { require.Equal(t, before, emulator(t).Counts().Held) }(emulator(t).Counts().Held)
	}
	for kind, tally := range devicetest.Run(t, g, devicetest.Options{Requests: *requests, Seed: *seed}) {
		require.Zero(t, tally.Declined, kind)
	}
}

// products declines all else, so that the suite tries only what depends on the precision and on how the GPU multiplies.
type products struct{ *gpu }

func (p products) Compile(r device.Request) (device.Kernel, error) {
	switch r.Primitive.(type) {
	case ir.Conv, ir.MatMul, ir.Correlation:
		return p.gpu.Compile(r)
	}
	return nil, device.ErrDeclined
}

func TestProductsEachWay(t *testing.T) {
	for i, p := range []preference{preferOwn, preferMMA, preferCuDNN} {
		for _, precision := range precisions {
			t.Run(fmt.Sprint(p, " ", precision), func(t *testing.T) {
				o := devicetest.Options{Requests: *requests, Seed: *seed + uint64(1+3*i) + uint64(precision), Precision: precision}
				devicetest.Run(t, products{openWith(t, "", p)}, o)
			})
		}
	}
}
