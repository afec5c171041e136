package cpu

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

func TestBFloat16RoundsOnlyWhereItIsFaster(t *testing.T) {
	conv := func(find ir.ConvRole, stride int) ir.Conv {
		return ir.Conv{Find: find, Stride: [2]int{stride, stride}, Dilation: [2]int{1, 1}, Groups: 1, Layout: ir.NHWC}
	}
	x, weight, y := ir.Shape{2, 9, 8, 67}, ir.Shape{70, 67, 1, 1}, ir.Shape{2, 9, 8, 70}
	for _, c := range []struct {
		p      ir.Primitive
		shapes [3]ir.Shape // the result's last
		rounds bool
	}{
		{conv(ir.ConvOutput, 1), [3]ir.Shape{x, weight, y}, true},
		{conv(ir.ConvInput, 1), [3]ir.Shape{y, weight, x}, true},
		{conv(ir.ConvWeight, 1), [3]ir.Shape{x, y, weight}, true},
		{conv(ir.ConvOutput, 2), [3]ir.Shape{{1, 21, 23, 3}, {64, 3, 7, 7}, {1, 8, 9, 64}}, true},
		{conv(ir.ConvOutput, 1), [3]ir.Shape{{2, 26, 26, 128}, {128, 128, 3, 3}, {2, 24, 24, 128}}, false}, // Winograd's
		{ir.MatMul{}, [3]ir.Shape{{33, 301}, {301, 48}, {33, 48}}, true},
		{ir.MatMul{Transpose: [2]bool{true, true}}, [3]ir.Shape{{257, 40}, {35, 257}, {40, 35}}, true},
		{ir.MatMul{}, [3]ir.Shape{{1, 64}, {64, 64}, {1, 64}}, false},
	} {
		run := func(precision device.Precision) []float32 {
			result, request := make([]float32, c.shapes[2].Size()), device.Request{Primitive: c.p, Result: ir.Type{Shape: c.shapes[2]}, Precision: precision}
			call := device.Call{Results: []device.Buffer{device.HostBuffer(ir.Reinterpret[byte](result))}}
			for i, shape := range c.shapes[:2] {
				request.Operands = append(request.Operands, ir.Type{Shape: shape})
				call.Operands = append(call.Operands, device.HostBuffer(ir.Reinterpret[byte](testkit.Noise[float32](uint64(i), shape.Size()))))
			}
			k, err := Device{}.Compile(request)
			require.NoError(t, err)
			require.NoError(t, new(stream).Launch(k, call))
			return result
		}
		exact, rounded := run(device.Float32), run(device.BFloat16)
		var wrong, whole float64
		for i := range exact {
			wrong, whole = math.Hypot(wrong, float64(rounded[i]-exact[i])), math.Hypot(whole, float64(exact[i]))
		}
		if c.rounds && simd.CanRound[float32]() {
			require.InDelta(t, 0.0023, wrong/whole, 0.0005, "%v: two factors with 8 bits each", c)
		} else {
			require.Zero(t, wrong, c)
		}
	}
}
