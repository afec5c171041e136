package cuda

import (
	"bytes"
	"errors"
	"flag"
	"path/filepath"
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

var (
	onGPU    = flag.Bool("gpu", false, "test on the first real GPU, and skip what needs the emulator")
	smallGPU = flag.Bool("small", false, "with -gpu, keep to the sizes that the emulator gets")
	requests = flag.Int("requests", 40, "of each kind, in the device suite")
	seed     = flag.Uint64("seed", 0, "of the device suite")
)

func emulator(t *testing.T) *cudatest.Emulator {
	if *onGPU {
		t.Skip("this is a test for the emulator")
	}
	return cudatest.Enable(t)
}

// fullSize reports whether tests may be as large as real models.
func fullSize() bool { return *onGPU && !*smallGPU }

// slow marks a test that spends its time in kernels, where the race detector sees nothing.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("this test is slow")
	}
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

func TestTheGPUIsFound(t *testing.T) {
	openWith(t, "", "")
	first := new(system).Survey()[0]
	require.NoError(t, first.Err)
	t.Logf("%s: %s", first.Name, first.Description)
}

func TestTheDeviceSuite(t *testing.T) {
	g := openWith(t, "", preferOwn)
	if !*onGPU {
		defer func(before cudatest.Held) { require.Equal(t, before, emulator(t).Counts().Held) }(emulator(t).Counts().Held)
	}
	for kind, tally := range devicetest.Run(t, g, devicetest.Options{Requests: *requests, Seed: *seed}) {
		switch kind {
		case "composite", "epilogue": // CUDA takes their parts.
			require.Zero(t, tally.Ran, kind)
		case "strided": // Only loops take windows.
			require.Positive(t, tally.Ran)
		default:
			require.Zero(t, tally.Declined, kind)
		}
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
	slow(t)
	for i, p := range []preference{preferOwn, preferMMA} {
		t.Run(string(p), func(t *testing.T) { checkProducts(t, openWith(t, "", p), *seed+uint64(1+3*i)) })
	}
}

func TestProductsWithCuDNN(t *testing.T) {
	slow(t)
	g := openWith(t, "", preferCuDNN)
	checkProducts(t, g, *seed+7)
	require.Positive(t, g.cudnnPlans())
}

func checkProducts(t *testing.T, g *gpu, seed uint64) {
	for _, precision := range precisions {
		t.Run(precision.String(), func(t *testing.T) {
			tallies := devicetest.Run(t, products{g}, devicetest.Options{Requests: *requests, Seed: seed + uint64(precision), Precision: precision})
			for _, kind := range []string{"conv", "matmul", "correlation"} {
				require.Equal(t, devicetest.Tally{Ran: *requests}, tallies[kind], kind)
			}
		})
	}
}

// cudnnPlans counts the convolutions that cuDNN has taken.
func (g *gpu) cudnnPlans() (count int) {
	for _, plan := range g.convolutions.plans {
		if plan != nil {
			count++
		}
	}
	return count
}

func TestScatteredSumsKeepSmallCellsBesideLargeOnes(t *testing.T) {
	g := openWith(t, "", preferOwn)
	index := ir.TensorOf(ir.Type{DType: ir.Int64, Shape: ir.Shape{7}}, 0, 1, 1, 2, 2, 2, 3)
	for dtype, huge := range map[ir.DType]float64{ir.Float32: 0x1p120, ir.Float64: 0x1p1020} {
		terms := ir.TensorOf(ir.Type{DType: dtype, Shape: index.Shape}, huge, 1/huge, 2/huge, 0x1p30, 1.25, -0x1p30, 1/huge/0x1p20)
		got := ir.NewTensor(terms.Shaped(ir.Shape{4}))
		r := device.Request{Primitive: ir.Gather{Scatter: true}, Operands: []ir.Type{terms.Type, index.Type}, Result: got.Type}
		require.NoError(t, g.runOnce(r, kernels.Target{Processors: 1}, got.Data, terms.Data, index.Data))
		require.Equal(t, []float64{huge, 3 / huge, 1.25, 1 / huge / 0x1p20}, got.Values())
	}
}

func TestLongReductions(t *testing.T) {
	x := noise(3, 40000, 5)
	require.NoError(t, cpu.EvaluateInto(x, ir.Abs, x))
	g := openWith(t, "", preferOwn)
	for _, shape := range []ir.Shape{{}, {5}, {3, 1, 1}, {40000, 1}} {
		checkAll(t, g, device.Float32, []devicetest.Case{caseOf(ir.Reduce{Fold: ir.Add}, noise(shape...), x)})
	}
}

func TestAMissingBarrierIsCaught(t *testing.T) {
	e, g := emulator(t), openWith(t, "", preferOwn)
	x := noise(40, 300)
	for _, c := range append(convolution(ir.Images{N: 1, C: 8, H: 9, W: 9}, 8, 3, 1),
		caseOf(ir.Transpose{Order: []int{1, 0}}, noise(300, 40), x), caseOf(ir.Softmax{Axis: 1}, x, x)) {
		e.Plant(t, cudatest.Faults{})
		require.NoError(t, devicetest.Check(g, c, devicetest.Options{}))
		e.Plant(t, cudatest.Faults{NoBarriers: true})
		require.ErrorContains(t, devicetest.Check(g, c, devicetest.Options{}), "but the CPU's is")
	}
}

func TestAMissingEventWaitIsCaught(t *testing.T) {
	e, g := emulator(t), openWith(t, "", preferOwn)
	for _, missing := range []bool{false, true} {
		e.Plant(t, cudatest.Faults{NoEventWaits: missing})
		sent, got := []byte{1, 2, 3}, make([]byte, 3)
		buffer, errAlloc := g.Alloc(len(sent))
		event, errEvent := g.NewEvent()
		first, errFirst := g.NewStream()
		second, errSecond := g.NewStream()
		require.NoError(t, errors.Join(errAlloc, errEvent, errFirst, errSecond))
		from, to := first.(device.RemoteStream), second.(device.RemoteStream)
		require.NoError(t, errors.Join(from.Upload(buffer, sent), from.Record(event), to.Await(event), to.Download(got, buffer), from.Wait()))
		require.NoError(t, errors.Join(from.Close(), to.Close(), event.Close(), g.Free(buffer)))
		require.Equal(t, missing, !bytes.Equal(sent, got))
	}
}

func TestErrorsSayWhatWasLookedFor(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "libcuda.so.1")
	t.Run("no driver", func(t *testing.T) {
		t.Setenv("EDDY_CUDA_DRIVER", absent)
		_, err := new(system).Open("")
		if !errors.Is(err, errors.ErrUnsupported) {
			require.ErrorContains(t, err, absent)
		}
		require.Equal(t, []device.Finding{{Name: "cuda", Err: err}}, new(system).Survey())
		t.Setenv("EDDY_CUDA_PREFER", "speed")
		_, err = new(system).Open("")
		require.ErrorContains(t, err, `EDDY_CUDA_PREFER is "speed"`)
	})
	t.Run("no such GPU", func(t *testing.T) {
		emulator(t)
		for which, message := range map[string]string{"2": "finds 2 GPUs", "-1": "finds 2 GPUs", "big": "by its number"} {
			_, err := new(system).Open(which)
			require.ErrorContains(t, err, message)
		}
	})
	t.Run("cuDNN", func(t *testing.T) {
		for path, want := range map[string]string{absent: "no cuDNN 9 (" + absent, emulator(t).Path: "cuDNN 9.10"} {
			t.Setenv("EDDY_CUDA_PREFER", "")
			t.Setenv("EDDY_CUDNN", path)
			findings := new(system).Survey()
			require.Len(t, findings, 2)
			require.Contains(t, findings[1].Description, "Emulated GPU, compute capability 8.6, 10 processors, 4 GiB; "+want)
		}
	})
}
