package npu

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// probe runs a small convolution, since a compiler may load and yet have no hardware. Its numbers are exact in every precision.
func (d *Device) probe() error {
	const channels = 16
	images, filters := ir.Type{Shape: ir.Shape{1, channels, 16, 16}}, ir.Type{Shape: ir.Shape{channels, channels, 1, 1}}
	p := new(ir.Program)
	x := p.Append(ir.Origin{}, ir.Input{}, images)
	weight := p.Append(ir.Origin{}, ir.Literal{Data: ones(filters).Data}, filters)
	p.Outputs = append(p.Outputs, p.Append(ir.Origin{}, ir.Conv{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: 1}, images, x, weight))
	k, err := d.compile(p)
	if err != nil {
		return err
	}
	results, err := k.runOnOnes()
	if err != nil {
		return err
	}
	sums := results[k.outputs[0].name].Values()
	if i := slices.IndexFunc(sums, func(sum float64) bool { return sum != channels }); i >= 0 {
		return fmt.Errorf("a sum of %d ones gave %v", channels, sums[i])
	}
	return nil
}

// runOnOnes runs a kernel with 1 in every float and 0 in every integer, which may be an index.
func (k *kernel) runOnOnes() (outputs map[string]ir.Tensor, err error) {
	inputs, outputs := map[string]ir.Tensor{}, map[string]ir.Tensor{}
	for _, p := range k.inputs {
		if p.DType.IsFloat() {
			inputs[p.name] = ones(p.Type)
		} else {
			inputs[p.name] = ir.NewTensor(p.Type)
		}
	}
	for _, p := range k.outputs {
		outputs[p.name] = ir.NewTensor(p.Type)
	}
	return outputs, k.session.Run(inputs, outputs)
}

func ones(t ir.Type) ir.Tensor { return ir.TensorOf(t, slices.Repeat([]float64{1}, t.Shape.Size())...) }
