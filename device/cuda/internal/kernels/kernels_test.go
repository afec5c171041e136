package kernels

import (
	"math"
	"math/bits"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device"
	_ "github.com/eddy/eddy/internal/testkit" // fixes the seed
	"github.com/eddy/eddy/ir"
)

func TestTheHeaderIsCurrent(t *testing.T) {
	written, err := os.ReadFile("src/params.cuh")
	require.NoError(t, err)
	require.Equal(t, Header(), string(written), "run make generate")
}

func TestDivisorsDivide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, largest := range []int{math.MaxInt32, math.MaxInt64} {
			d := by(rapid.IntRange(1, min(largest, ir.MaxElements)).Draw(t, "divisor"))
			n := rapid.IntRange(0, largest).Draw(t, "n")
			for _, n := range []int{n, largest, n - n%d.Value, max(n-n%d.Value-1, 0)} {
				high, _ := bits.Mul64(uint64(n)<<1, d.Magic)
				require.EqualValues(t, n/d.Value, high>>d.Shift)
				if short, _ := bits.Mul32(uint32(n)<<1, d.ShortMagic); largest == math.MaxInt32 {
					require.EqualValues(t, n/d.Value, short>>d.Shift)
				}
			}
		}
	})
}

func request(p ir.Primitive, result ir.Shape, operands ...ir.Shape) device.Request {
	r := device.Request{Primitive: p, Result: ir.Type{Shape: result}}
	for _, shape := range operands {
		r.Operands = append(r.Operands, ir.Type{Shape: shape})
	}
	return r
}

var h100 = Target{Processors: 132, Warpgroups: true}

func TestSizesPast32BitsTakeTheKernelsThatCanCountThem(t *testing.T) {
	conv := ir.Conv{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: 1, Layout: ir.NHWC}
	correlation := ir.Correlation{Stride: 1, Layout: ir.NHWC}
	images := func(n, side, channels int) ir.Shape { return ir.Shape{n, side, side, channels} }
	for want, r := range map[string]device.Request{
		"warpgroups_float32_64": request(conv, images(64, 1024, 64), images(64, 1024, 64), ir.Shape{64, 64, 1, 1}),
		"direct_float32":        request(conv, images(256, 1024, 64), images(256, 1024, 64), ir.Shape{64, 64, 1, 1}),
		"tiled_costs_float32":   request(correlation, images(64, 1024, 1), images(64, 1024, 64), images(64, 1024, 64)),
		"costs_float32":         request(correlation, images(1, 8192, 1), images(1, 8192, 64), images(1, 8192, 64)),
	} {
		plan, err := Compile(r, h100)
		require.NoError(t, err)
		require.Equal(t, want, plan.Launches[len(plan.Launches)-1].Name)
	}
}

func TestSmallMapsStillFillTheGPU(t *testing.T) {
	conv := ir.Conv{Stride: [2]int{1, 1}, Padding: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: 1, Layout: ir.NHWC}
	maps := ir.Shape{4, 6, 8, 1024}
	plan, err := Compile(request(conv, maps, maps, ir.Shape{1024, 1024, 3, 3}), h100)
	require.NoError(t, err)
	require.Greater(t, plan.Launches[1].Blocks, 100)
}

func TestWhatIsDeclined(t *testing.T) {
	twos := ir.Shape{2, 2, 2, 2, 2, 2, 2, 2, 2}
	for reason, r := range map[string]device.Request{
		"CUDA has no mine":   request(ir.Host{Label: "mine"}, nil, nil),
		"only channels-last": request(ir.GridSample{}, ir.Shape{1, 1, 1, 1}, ir.Shape{1, 1, 1, 1}, ir.Shape{1, 2, 1, 1}),
		"more than 8 axes":   request(ir.Transpose{Order: []int{8, 7, 6, 5, 4, 3, 2, 1, 0}}, twos, twos),
		"blocks of threads":  request(ir.Cast{}, ir.Shape{1 << 20, 1 << 20}, ir.Shape{1 << 20, 1 << 20}),
	} {
		_, err := Compile(r, h100)
		require.ErrorIs(t, err, device.ErrDeclined)
		require.ErrorContains(t, err, reason)
	}
}
