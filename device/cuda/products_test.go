package cuda

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/device/cuda/internal/kernels"
	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/cudatest"
	"github.com/eddy/eddy/ir"
)

// convolution returns the three roles of a square convolution that keeps the size, but for its stride.
func convolution(in ir.Images, out, side, stride int) []devicetest.Case {
	p := ir.Conv{Stride: [2]int{stride, stride}, Padding: [2]int{side / 2, side / 2}, Dilation: [2]int{1, 1}, Groups: 1, Layout: ir.NHWC}
	length := func(n int) int { return (n+side/2*2-side)/stride + 1 }
	x, w, y := noise(ir.NHWC.Shape(in)...), noise(out, in.C, side, side), noise(in.N, length(in.H), length(in.W), out)
	forward, input, weight := p, p, p
	forward.Bias, forward.Activation, input.Find, weight.Find = true, &ir.Gate{Slope: 0.1}, ir.ConvInput, ir.ConvWeight
	return []devicetest.Case{caseOf(forward, y, x, w, noise(out)), caseOf(input, x, y, w), caseOf(weight, w, x, y)}
}

func correlation(in ir.Images, reach, stride int) []devicetest.Case {
	role := func(find ir.CorrelationRole) ir.Correlation {
		return ir.Correlation{Find: find, Reach: reach, Stride: stride, Layout: ir.NHWC}
	}
	a, cost := noise(ir.NHWC.Shape(in)...), noise(in.N, in.H, in.W, (2*reach+1)*(2*reach+1))
	b := a.As(a.DType)
	slices.Reverse(ir.Reinterpret[float32](b.Data))
	return []devicetest.Case{caseOf(role(ir.CorrelationCost), cost, a, b), caseOf(role(ir.CorrelationA), a, cost, b), caseOf(role(ir.CorrelationB), b, cost, a)}
}

func caseOf(p ir.Primitive, like ir.Tensor, operands ...ir.Tensor) devicetest.Case {
	return devicetest.Case{Primitive: p, Operands: operands, Result: like.Type}
}

func checkAll(t *testing.T, d device.Device, precision device.Precision, cases ...[]devicetest.Case) {
	for _, c := range slices.Concat(cases...) {
		require.NoError(t, devicetest.Check(d, c, devicetest.Options{Precision: precision}))
	}
}

// noting collects the names of the kernels that it compiles.
type noting struct {
	*gpu
	names map[string]bool
}

func (n noting) Compile(r device.Request) (device.Kernel, error) {
	k, err := n.gpu.Compile(r)
	if err == nil {
		for _, l := range k.(*kernel).Launches {
			n.names[l.Name] = true
		}
	}
	return k, err
}

// eachWay runs a test at each precision, with wgmma if there is any, and with mma.sync: in the emulator, on the GPU that has less shared memory.
func eachWay(t *testing.T, test func(*testing.T, *gpu, device.Precision)) {
	for _, p := range []preference{preferOwn, preferMMA} {
		for _, precision := range precisions {
			t.Run(fmt.Sprint(p, " ", precision), func(t *testing.T) {
				which := "0"
				if p == preferMMA && !*onGPU {
					which = "1"
				}
				g := openWith(t, which, p)
				require.Equal(t, g.mayUseWarpgroups(), g.warpgroups[precision](), "wgmma failed its proof")
				test(t, g, precision)
			})
		}
	}
}

// On one processor the widest tile that is not mostly empty wins, and no sum is split, so each pipeline goes round its stages.
func TestEveryTiledKernel(t *testing.T) {
	slow(t)
	eachWay(t, func(t *testing.T, g *gpu, precision device.Precision) {
		g.processors = 1
		n, in := noting{g, map[string]bool{}}, ir.Images{N: 2, C: 27, H: 11, W: 12}
		checkAll(t, n, precision, convolution(in, 20, 3, 1), convolution(in, 63, 3, 1), convolution(in, 127, 3, 1))
		ptx, err := kernels.PTX(map[bool]string{false: "warps_", true: "warpgroups_"}[g.mayUseWarpgroups()] + precision.String())
		require.NoError(t, err)
		entries := regexp.MustCompile(`\.entry (\w+)`).FindAllStringSubmatch(ptx, -1)
		require.NotEmpty(t, entries)
		for _, entry := range entries {
			require.Contains(t, slices.Collect(maps.Keys(n.names)), entry[1])
		}
	})
}

// A GPU takes the layers of FlowNetC, and the emulator a small piece of each.
func TestLayers(t *testing.T) {
	slow(t)
	eachWay(t, func(t *testing.T, g *gpu, precision device.Precision) {
		of := func(channels, height, width int) ir.Images {
			if fullSize() {
				return ir.Images{N: 2, C: channels, H: height, W: width}
			}
			return ir.Images{N: 1, C: min(channels, 40+channels%4), H: min(height, 6), W: min(width, 10)}
		}
		outputs := func(n int) int { return of(n, 0, 0).C }
		checkAll(t, g, precision,
			convolution(of(3, 384, 512), outputs(64), 7, 2), convolution(of(64, 192, 256), outputs(128), 5, 2), convolution(of(473, 48, 64), outputs(256), 3, 1),
			convolution(of(1024, 6, 8), outputs(1024), 3, 1), convolution(of(194, 96, 128), 2, 3, 1), convolution(of(64, 96, 128), outputs(386), 4, 2),
			correlation(of(256, 48, 64), 10, 2), correlation(of(32, 96, 128), 4, 1))
	})
}

// Sums of positive terms show the bias of tensor cores, which grows with the depth that they are left to add up.
func TestFloat32OnTensorCoresIsFloat32(t *testing.T) {
	const side, depth = 8, 8192
	a, b := noise(side, depth), noise(depth+1, side)
	b = ir.Tensor{Type: b.Shaped(ir.Shape{depth, side}), Data: b.Data[4*side:]}
	for _, x := range []ir.Tensor{a, b} {
		require.NoError(t, cpu.EvaluateInto(x, ir.Abs, x))
	}
	want, err := cpu.Evaluate(ir.MatMul{}, ir.Type{DType: ir.Float64, Shape: ir.Shape{side, side}}, a.As(ir.Float64), b.As(ir.Float64))
	require.NoError(t, err)
	if !*onGPU {
		emulator(t).Plant(t, cudatest.Faults{TruncatedAddends: true})
	}
	for _, p := range []preference{preferOwn, preferMMA} {
		g, got := openWith(t, "", p), noise(side, side)
		r := device.Request{Primitive: ir.MatMul{}, Operands: []ir.Type{a.Type, b.Type}, Result: got.Type}
		require.NoError(t, g.runOnce(r, kernels.Target{Processors: 1, Warpgroups: g.mayUseWarpgroups()}, got.Data, a.Data, b.Data))
		testkit.Close(t, want.Values(), got.Values(), 1e-6, p)
	}
}

func TestFactorsThatAreNotFinite(t *testing.T) {
	eachWay(t, func(t *testing.T, g *gpu, precision device.Precision) {
		a, b := noise(20, 40), noise(40, 24)
		x, y := ir.Reinterpret[float32](a.Data), ir.Reinterpret[float32](b.Data)
		inf := float32(math.Inf(1))
		x[0], x[41], x[82], x[123], y[0], y[25], y[53], y[4*24+7] = inf, -inf, float32(math.NaN()), 1, 1, 0, -inf, inf
		x[4*40+2] = inf // meets y[53], another infinity
		checkAll(t, g, precision, []devicetest.Case{caseOf(ir.MatMul{}, noise(20, 24), a, b)})
	})
}

// The reference is the kernel for float64, which follows the definition.
func TestAnInfinityReachesOnlyItsOwnCorrelations(t *testing.T) {
	g := openWith(t, "", preferOwn)
	for _, c := range correlation(ir.Images{N: 1, C: 8, H: 6, W: 9}, 1, 1) {
		ir.Reinterpret[float32](c.Operands[1].Data)[8*22] = float32(math.Inf(1))
		var results [][]float64
		for _, dtype := range []ir.DType{ir.Float64, ir.Float32} {
			a, b, result := c.Operands[0].As(dtype), c.Operands[1].As(dtype), ir.NewTensor(ir.Type{DType: dtype, Shape: c.Result.Shape})
			require.NoError(t, g.runOnce(device.Request{Primitive: c.Primitive, Operands: []ir.Type{a.Type, b.Type}, Result: result.Type}, kernels.Target{Processors: 1}, result.Data, a.Data, b.Data))
			results = append(results, result.Values())
		}
		require.Len(t, slices.DeleteFunc(slices.Clone(results[0]), func(v float64) bool { return !math.IsInf(v, 0) }), 9)
		testkit.Close(t, results[0], results[1], 1e-6)
	}
}

func TestATieClosesAnAbsoluteDifferenceToAnInfiniteGradient(t *testing.T) {
	x, cost := noise(1, 2, 2, 3), ir.TensorOf(ir.Type{Shape: ir.Shape{1, 2, 2, 1}}, slices.Repeat([]float64{math.Inf(1)}, 4)...)
	tied := ir.Correlation{Find: ir.CorrelationA, Stride: 1, Signed: true, Layout: ir.NHWC}
	checkAll(t, openWith(t, "", preferOwn), device.Float32, []devicetest.Case{caseOf(tied, x, cost, x, x, x)})
}

func TestWrongWarpgroupsGiveWayToWarps(t *testing.T) {
	emulator(t).Plant(t, cudatest.Faults{WrongWarpgroups: true})
	n := noting{openWith(t, "", preferOwn), map[string]bool{}}
	checkAll(t, n, device.Float32, convolution(ir.Images{N: 1, C: 8, H: 5, W: 5}, 8, 3, 1))
	require.True(t, n.names["warps_float32_32"])
}

func TestWhatGoesToCuDNN(t *testing.T) {
	e := emulator(t)
	conv := func(channels int, change func(*ir.Conv)) devicetest.Case {
		c := convolution(ir.Images{N: 1, C: channels, H: 1, W: 5}, 8, 1, 1)[0]
		p := c.Primitive.(ir.Conv)
		change(&p)
		c.Primitive = p
		return c
	}
	plain, odd, dilated := conv(8, func(*ir.Conv) {}), conv(7, func(*ir.Conv) {}), conv(8, func(p *ir.Conv) { p.Dilation[0] = 2 })
	for i, c := range []struct {
		which string
		preference
		device.Precision
		devicetest.Case
		cuDNN bool
	}{
		{"1", "", device.Float32, plain, true}, {"1", "", device.Float32, dilated, false}, {"1", preferOwn, device.Float32, plain, false},
		{"0", "", device.Float32, plain, false}, {"0", preferCuDNN, device.Float32, plain, true},
		{"0", "", device.TF32, plain, true}, {"0", "", device.TF32, odd, false}, {"0", "", device.BFloat16, plain, false},
	} {
		before := e.Counts().Convolutions
		checkAll(t, openWith(t, c.which, c.preference), c.Precision, []devicetest.Case{c.Case})
		require.Equal(t, c.cuDNN, e.Counts().Convolutions > before, i)
	}
}
