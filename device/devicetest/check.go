package devicetest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

// Case is a primitive with its operands, and the type of its result.
type Case struct {
	Primitive ir.Primitive
	Operands  []ir.Tensor
	Result    ir.Type
}

// Check runs a case on a device. It wants the CPU's result, or an error where the CPU gives one; the same bits
// from a second run, which is in place if the primitive allows that; and no change to an operand that is only
// read. If the device declines, the error wraps [device.ErrDeclined].
func Check(d device.Device, c Case, o Options) error {
	r := device.Request{Primitive: c.Primitive, Result: c.Result, Precision: o.Precision}
	for _, t := range c.Operands {
		r.Operands = append(r.Operands, t.Type)
	}
	if err := c.Primitive.Check(r.Operands, c.Result); err != nil {
		return fmt.Errorf("the case is malformed: %s of %v to %v: %w", describe(c.Primitive), r.Operands, c.Result, err)
	}
	if err := withBench(d, func(b *bench) { c.check(b, b.compile(r), o) }); err != nil {
		return fmt.Errorf("%s of %v to %v: %w", describe(c.Primitive), r.Operands, c.Result, err)
	}
	return nil
}

func (c Case) check(b *bench, launch launcher, o Options) {
	want := []ir.Tensor{ir.NewTensor(c.Result)}
	for _, t := range c.Operands {
		want = append(want, t.As(t.DType))
	}
	refusal := cpu.EvaluateInto(want[0], c.Primitive, want[1:]...)
	got, err := c.run(b, launch, -1)
	if refusal != nil {
		if err == nil {
			try(fmt.Errorf("it ran, but the CPU says: %w", refusal))
		}
		return
	}
	try(err)
	written := 1
	if update, ok := c.Primitive.(ir.Update); ok {
		written += update.Changes()
	}
	for i, t := range want {
		if i < written {
			try(compare(ir.Tensor{Type: t.Type, Data: got[i]}, t, c.tolerance(t.DType, o)))
		} else if !bytes.Equal(got[i], c.Operands[i-1].Data) {
			try(fmt.Errorf("it changed operand %d", i-1))
		}
	}
	shared := -1
	if _, fuses := b.device.(device.Fuser); !fuses && ir.IsElementwise(c.Primitive) {
		shared = slices.IndexFunc(c.Operands, func(t ir.Tensor) bool { return t.Equal(c.Result) })
	}
	if again := get(c.run(b, launch, shared)); !slices.EqualFunc(got[:written], again[:written], bytes.Equal) {
		try(errors.New("a second run gave other bits"))
	}
}

// run returns the result and then the operands. The result takes the place of operand shared, unless that is -1.
func (c Case) run(b *bench, launch launcher, shared int) (tensors [][]byte, err error) {
	buffers := []device.Buffer{b.dirty(c.Result.Bytes())}
	for _, t := range c.Operands {
		buffers = append(buffers, b.put(t.Data))
	}
	if err := errors.Join(launch(b.stream(), buffers[1+shared], buffers[1:]...), b.stream().Wait()); err != nil {
		return nil, err
	}
	buffers[0] = buffers[1+shared]
	for _, buffer := range buffers {
		tensors = append(tensors, read(b.stream(), buffer))
	}
	return tensors, nil
}

func (c Case) tolerance(dtype ir.DType, o Options) float64 {
	switch {
	case dtype == ir.Float64:
		return 1e-12
	case !dtype.IsFloat():
		return 0
	}
	switch c.Primitive.(type) {
	case ir.Conv, ir.Correlation, ir.MatMul:
		return cmp.Or(o.Tolerance, [...]float64{device.Float32: 1e-4, device.TF32: 8e-3, device.BFloat16: 6e-2}[o.Precision])
	case ir.Random:
		return 0
	}
	return cmp.Or(o.Tolerance, 2e-5)
}

// compare wants NaNs and infinities in the same places, and each other element within the tolerance of its own size, the mean size or 1.
func compare(got, want ir.Tensor, tolerance float64) error {
	have, need, mean := got.Values(), want.Values(), 0.0
	for _, w := range need {
		if w*0 == 0 {
			mean += math.Abs(w) / float64(len(need))
		}
	}
	for i, w := range need {
		near := w*0 == 0 && math.Abs(have[i]-w) <= tolerance*max(math.Abs(w), mean, 1)
		if !near && have[i] != w && (!math.IsNaN(w) || !math.IsNaN(have[i])) {
			return fmt.Errorf("element %d of %v is %v, but the CPU's is %v", i, want.Type, have[i], w)
		}
	}
	if !want.DType.IsFloat() && !bytes.Equal(got.Data, want.Data) {
		return fmt.Errorf("the low bits of %v are not the CPU's", want.Type)
	}
	return nil
}

func describe(p ir.Primitive) string {
	switch p.(type) {
	case ir.Unary, ir.Binary:
		return p.Name()
	}
	return fmt.Sprintf("%s%+v", p.Name(), p)
}
