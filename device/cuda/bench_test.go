package cuda

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/ir"
)

// layers has the convolutions of a FlowNetC training step, a transposed one as its adjoint, and then some of a ResNet.
var layers = []struct {
	name              string
	in                ir.Images
	out, side, stride int
}{
	{"conv1", ir.Images{N: 4, C: 3, H: 384, W: 512}, 64, 7, 2},
	{"conv2", ir.Images{N: 4, C: 64, H: 192, W: 256}, 128, 5, 2},
	{"conv3", ir.Images{N: 4, C: 128, H: 96, W: 128}, 256, 5, 2},
	{"conv3_1", ir.Images{N: 4, C: 473, H: 48, W: 64}, 256, 3, 1},
	{"conv4", ir.Images{N: 4, C: 256, H: 48, W: 64}, 512, 3, 2},
	{"conv4_1", ir.Images{N: 4, C: 512, H: 24, W: 32}, 512, 3, 1},
	{"conv5_1", ir.Images{N: 4, C: 512, H: 12, W: 16}, 512, 3, 1},
	{"conv6_1", ir.Images{N: 4, C: 1024, H: 6, W: 8}, 1024, 3, 1},
	{"deconv4", ir.Images{N: 4, C: 256, H: 22, W: 30}, 1026, 4, 2},
	{"deconv3", ir.Images{N: 4, C: 128, H: 46, W: 62}, 770, 4, 2},
	{"deconv2", ir.Images{N: 4, C: 64, H: 94, W: 126}, 386, 4, 2},
	{"flow2", ir.Images{N: 4, C: 194, H: 96, W: 128}, 2, 3, 1},
	{"flow5", ir.Images{N: 4, C: 1026, H: 12, W: 16}, 2, 3, 1},
	{"resnet64", ir.Images{N: 32, C: 64, H: 56, W: 56}, 64, 3, 1},
	{"resnet1x1", ir.Images{N: 32, C: 1024, H: 14, W: 14}, 256, 1, 1},
}

// BenchmarkLayers times each direction of each layer on a real GPU: `cuda.test -gpu -test.run - -test.bench Layers`.
func BenchmarkLayers(b *testing.B) {
	if !*onGPU {
		b.Skip("an emulator says nothing about speed")
	}
	opened, err := new(system).Open("")
	require.NoError(b, err)
	for _, l := range layers {
		for _, c := range convolution(l.in, l.out, l.side, l.stride) {
			for _, precision := range precisions {
				b.Run(fmt.Sprint(l.name, "/", c.Primitive.Name(), "/", precision), func(b *testing.B) {
					timeCase(b, opened.(*gpu), c, precision)
				})
			}
		}
	}
}

// timeCase replays a graph of several launches, so that the host's share of the time is small.
func timeCase(b *testing.B, g *gpu, c devicetest.Case, precision device.Precision) {
	const launches = 10
	r := device.Request{Primitive: c.Primitive, Result: c.Result, Precision: precision}
	var operands [][]byte
	for _, t := range c.Operands {
		r.Operands = append(r.Operands, t.Type)
		operands = append(operands, t.Data)
	}
	k, err := g.Compile(r)
	require.NoError(b, err)
	require.NoError(b, g.withCall(k.(*kernel), c.Result.Bytes(), operands, func(s *stream, call device.Call) error {
		launchAll := func() error {
			for range launches {
				require.NoError(b, s.Launch(k, call))
			}
			return nil
		}
		require.NoError(b, launchAll())
		recording, err := s.Capture(launchAll)
		require.NoError(b, err)
		require.NoError(b, s.Replay(recording))
		require.NoError(b, s.Wait())
		for b.Loop() {
			require.NoError(b, s.Replay(recording))
			require.NoError(b, s.Wait())
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*launches), "ns/op")
		return recording.Close()
	}))
}
