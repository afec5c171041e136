package cuda

import (
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/device/cuda/internal/kernels"
	"github.com/eddy/eddy/ir"
)

func (g *gpu) mayUseWarpgroups() bool { return g.hasWarpgroups() && g.system.preference != preferMMA }

// provesWarpgroups tests wgmma, which reads shared memory in a layout that no compiler checks, on a convolution and its weight's gradient.
func (g *gpu) provesWarpgroups(precision device.Precision) bool {
	images, filters, outputs := ir.Shape{2, 11, 12, 28}, ir.Shape{127, 28, 3, 3}, ir.Shape{2, 11, 12, 127}
	err := errors.Join(
		g.checkWarpgroups(precision, ir.ConvOutput, outputs, images, filters),
		g.checkWarpgroups(precision, ir.ConvWeight, filters, images, outputs),
	)
	if err != nil {
		slog.Warn("eddy multiplies with mma.sync, which is slower than wgmma", "device", g.Name(), "precision", precision, "because", err)
	}
	return err == nil
}

// checkWarpgroups runs a 3×3 convolution of whole numbers, which is exact at every precision. It is planned for one
// processor, so that its tiles are wide and their sums are not split, and the pipeline goes round all its stages.
func (g *gpu) checkWarpgroups(precision device.Precision, find ir.ConvRole, result, first, second ir.Shape) error {
	random := rand.New(rand.NewPCG(0, 0))
	draw := func(shape ir.Shape) ir.Tensor {
		t := ir.NewTensor(ir.Type{Shape: shape})
		values := ir.Reinterpret[float32](t.Data)
		for i := range values {
			values[i] = float32(random.IntN(17) - 8)
		}
		return t
	}
	a, b, got := draw(first), draw(second), ir.NewTensor(ir.Type{Shape: result})
	if precision == device.Float32 { // Each factor gets a number with a low half. The two never meet in one product.
		ir.Reinterpret[float32](a.Data)[0] = 2049
		ir.Reinterpret[float32](b.Data)[second.Size()-1] = 2051
	}
	ones := [2]int{1, 1}
	conv := ir.Conv{Find: find, Stride: ones, Padding: ones, Dilation: ones, Groups: 1, Layout: ir.NHWC}
	want, err := cpu.Evaluate(conv, ir.Type{DType: ir.Float64, Shape: result}, a.As(ir.Float64), b.As(ir.Float64))
	if err != nil {
		return err
	}
	r := device.Request{Primitive: conv, Operands: []ir.Type{a.Type, b.Type}, Result: got.Type, Precision: precision}
	if err := g.runOnce(r, kernels.Target{Processors: 1, Warpgroups: true}, got.Data, a.Data, b.Data); err != nil {
		return err
	}
	if !slices.EqualFunc(got.Values(), want.Values(), func(got, want float64) bool { return got == math.Round(want) }) {
		return errors.New("a test product was wrong")
	}
	return nil
}

// runOnce runs a request on memory of its own.
func (g *gpu) runOnce(r device.Request, target kernels.Target, result []byte, operands ...[]byte) error {
	k, err := g.compileOwn(r, target)
	if err != nil {
		return err
	}
	return g.withCall(k.(*kernel), len(result), operands, func(s *stream, call device.Call) error {
		if err := s.Launch(k, call); err != nil {
			return err
		}
		return s.Download(result, call.Results[0])
	})
}

// withCall lends use a new stream, and the memory for one launch of a kernel on some operands.
func (g *gpu) withCall(k *kernel, resultBytes int, operands [][]byte, use func(*stream, device.Call) error) (err error) {
	opened, err := g.NewStream()
	if err != nil {
		return err
	}
	s := opened.(*stream)
	var buffers []device.Buffer
	defer func() {
		err = errors.Join(err, s.Wait(), s.Close())
		for _, buffer := range buffers {
			err = errors.Join(err, g.Free(buffer))
		}
	}()
	for _, data := range append([][]byte{make([]byte, k.Scratch), k.Table, make([]byte, resultBytes)}, operands...) {
		buffer, err := g.Alloc(len(data))
		if err != nil {
			return err
		}
		buffers = append(buffers, buffer)
		if err := s.Upload(buffer, data); err != nil {
			return err
		}
	}
	return use(s, device.Call{Scratch: buffers[0], Table: buffers[1], Results: buffers[2:3], Operands: buffers[3:]})
}
