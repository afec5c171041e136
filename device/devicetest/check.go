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
	"github.com/eddy/eddy/internal/evaluate"
	"github.com/eddy/eddy/ir"
)

// Case is a primitive with its operands, and the type of its first result. The operands of an [ir.Strided] are given dense.
type Case struct {
	Primitive ir.Primitive
	Operands  []ir.Tensor
	Result    ir.Type
}

// Check runs a case on a device. It wants the CPU's result (for a composite, that of its parts), or an error where the CPU gives one; the same bits
// from a second run, which is in place if the primitive allows that; and no change to an operand that is only
// read. If the device declines, the error wraps [device.ErrDeclined].
func Check(d device.Device, c Case, o Options) error {
	r := device.Request{Primitive: c.Primitive, Result: c.Result, Operands: c.operandTypes(), Precision: o.Precision}
	if err := c.Primitive.Check(r.Operands, c.Result); err != nil {
		return fmt.Errorf("the case is malformed: %s of %v to %v: %w", describe(c.Primitive), r.Operands, c.Result, err)
	}
	if err := withBench(d, func(b *bench) { c.check(b, b.compile(r), o) }); err != nil {
		return fmt.Errorf("%s of %v to %v: %w", describe(c.Primitive), r.Operands, c.Result, err)
	}
	return nil
}

func (c Case) operandTypes() []ir.Type {
	types := make([]ir.Type, len(c.Operands))
	for i, t := range c.Operands {
		types[i] = t.Type
	}
	return types
}

// reference returns the CPU's results, and the operands as it leaves them.
func (c Case) reference(p ir.Primitive) (results, operands []ir.Tensor, err error) {
	for _, t := range c.Operands {
		operands = append(operands, t.As(t.DType))
	}
	composite, isComposite := p.(ir.Composite)
	if !isComposite {
		result := ir.NewTensor(c.Result)
		return []ir.Tensor{result}, operands, cpu.EvaluateInto(result, p, operands...)
	}
	results, err = evaluate.Parts(composite, c.Result, operands, len(ir.ResultTypes(p, c.operandTypes(), c.Result)))
	return results, operands, err
}

func (c Case) check(b *bench, launch launcher, o Options) {
	windows := ir.AsStrided(c.Primitive, c.operandTypes(), c.Result)
	wantResults, wantOperands, refusal := c.reference(windows.Of)
	results, operands, err := c.run(b, launch, windows, -1)
	if refusal != nil {
		if err == nil {
			try(fmt.Errorf("it ran, but the CPU says: %w", refusal))
		}
		return
	}
	try(err)
	changed := 0
	if update, ok := c.Primitive.(ir.Update); ok {
		changed = update.Changes()
	}
	written := slices.Concat(results, operands[:changed])
	for i, want := range slices.Concat(wantResults, wantOperands[:changed]) {
		try(compare(written[i], want, c.tolerance(want.DType, o)))
	}
	for i := changed; i < len(operands); i++ {
		if !bytes.Equal(operands[i].Data, c.Operands[i].Data) {
			try(fmt.Errorf("it changed operand %d", i))
		}
	}

	overwritten := -1
	for i, t := range slices.Backward(c.Operands) {
		if _, fuses := b.device.(device.Fuser); !fuses && t.Equal(c.Result) && ir.CanOverwrite(c.Primitive, 0, i) {
			overwritten = i
		}
	}
	results, operands, err = c.run(b, launch, windows, overwritten)
	try(err)
	if !slices.EqualFunc(written, slices.Concat(results, operands[:changed]), func(a, b ir.Tensor) bool { return bytes.Equal(a.Data, b.Data) }) {
		try(errors.New("a second run gave other bits"))
	}
}

// run returns the tensors as the kernel leaves them. The first result takes the place of the overwritten operand, unless that is -1.
func (c Case) run(b *bench, launch launcher, windows ir.Strided, overwritten int) (results, operands []ir.Tensor, err error) {
	var tensors []placed
	for i, t := range ir.ResultTypes(c.Primitive, c.operandTypes(), c.Result) {
		tensors = append(tensors, b.place(ir.Tensor{Type: t, Data: bytes.Repeat([]byte{dirt}, t.Bytes())}, windows.Results[i]))
	}
	count := len(tensors)
	for i, t := range c.Operands {
		tensors = append(tensors, b.place(t, windows.Operands[i]))
	}
	if overwritten >= 0 {
		tensors[0] = tensors[count+overwritten]
	}
	buffers := make([]device.Buffer, len(tensors))
	for i, t := range tensors {
		buffers[i] = t.fromFirstElement()
	}
	if err := errors.Join(launch(b.stream(), buffers[:count], buffers[count:]), b.stream().Wait()); err != nil {
		return nil, nil, err
	}
	var all []ir.Tensor
	for _, t := range tensors {
		all = append(all, t.gather(b.stream()))
	}
	return all[:count], all[count:], nil
}

func (c Case) tolerance(dtype ir.DType, o Options) float64 {
	switch {
	case dtype == ir.Float64:
		return 1e-12
	case !dtype.IsFloat():
		return 0
	}
	switch ir.AsStrided(c.Primitive, c.operandTypes(), c.Result).Of.(type) {
	case ir.Epilogue, ir.Conv, ir.Correlation, ir.MatMul:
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
