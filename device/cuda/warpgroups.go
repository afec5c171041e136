package cuda

import (
	"bytes"
	"errors"
	"log/slog"
	"math/rand/v2"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

func (g *gpu) mayUseWarpgroups() bool { return g.hasWarpgroups() && g.system.preference != preferMMA }

// provesWarpgroups multiplies two matrices with wgmma, which reads shared memory in a layout that no compiler checks.
// The numbers are whole, and so exact at every precision. In float32 some have a low half too.
func (g *gpu) provesWarpgroups(precision device.Precision) bool {
	const rows, depth, columns = 24, 72, 40
	random := rand.New(rand.NewPCG(0, 0))
	matrix := func(shape ...int) ir.Tensor {
		t := ir.NewTensor(ir.Type{Shape: shape})
		values := ir.Reinterpret[float32](t.Data)
		for i := range values {
			values[i] = float32(random.IntN(17) - 8)
		}
		return t
	}
	a, b := matrix(rows, depth), matrix(depth, columns)
	if precision == device.Float32 {
		ir.Reinterpret[float32](a.Data)[1], ir.Reinterpret[float32](b.Data)[1] = 4099, 4101
	}
	r := device.Request{Primitive: ir.MatMul{}, Operands: []ir.Type{a.Type, b.Type}, Result: ir.Type{Shape: ir.Shape{rows, columns}}, Precision: precision}
	want, err := cpu.Evaluate(r.Primitive, r.Result, a, b)
	got := make([]byte, len(want.Data))
	if err = errors.Join(err, g.runOnce(r, true, got, a.Data, b.Data)); err == nil && !bytes.Equal(got, want.Data) {
		err = errors.New("a test product was wrong")
	}
	if err != nil {
		slog.Warn("eddy multiplies with mma.sync, which is slower than wgmma", "device", g.Name(), "precision", precision, "because", err)
	}
	return err == nil
}

// runOnce runs a request on memory of its own.
func (g *gpu) runOnce(r device.Request, warpgroups bool, result []byte, operands ...[]byte) error {
	k, err := g.compileOwn(r, warpgroups)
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
