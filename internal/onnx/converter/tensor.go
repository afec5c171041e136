package converter

import (
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
)

// Tensor is a converted value.
type Tensor struct {
	ir.Type // at the shapes that the graph was built with

	value   *model.Value
	lengths []*length
	content *length      // is free if the elements can differ between runs
	sizes   []*length    // the elements one by one, if they are made of lengths
	int8    *model.Value // the result of DequantizeLinear, before NaNs are put back into it
}

// Constant is a tensor that the model holds. The name may be "".
func Constant(name string, t ir.Tensor) *Tensor {
	value := model.Constant(t)
	value.Name = name
	return &Tensor{Type: t.Type, value: value, lengths: allFixed(t.Shape), content: fixed(0), sizes: constantSizes(t)}
}

// Input is a tensor that is fed. With free, any axis that has not been fixed may have any length.
func (c *Converter) Input(name string, t ir.Type, free bool) *Tensor {
	x := &Tensor{Type: t, value: new(model.Value), content: &length{free: true, root: &Axis{name, elements}}}
	for axis, n := range t.Shape {
		root := Axis{name, axis}
		x.lengths = append(x.lengths, &length{n: n, free: free && !c.Fixed[root], root: &root})
	}
	x.readLengths()
	return x
}

// readLengths reads the free lengths that no formula gives from the tensor itself.
func (t *Tensor) readLengths() {
	for axis, l := range t.lengths {
		if l.free && l.value == nil {
			l.value = t.value.Do("Shape").Gather(0, model.Ints(axis))
		}
	}
}

// Lengths is the shape, with -1 for each length that is free.
func (t *Tensor) Lengths() []int { return numbers(t.lengths) }

func (t *Tensor) scalar(x float64) *model.Value { return model.Scalar(t.DType, x) }

// Port names an input or an output of a model.
type Port struct {
	Name string
	*Tensor
}

// Encode returns the ONNX file of a model. A free length is named after the first port and axis that have it.
func Encode(inputs, outputs []Port) ([]byte, error) {
	symbols := map[*length]string{}
	var ports []model.Port
	folded := map[*model.Value]bool{}
	for _, p := range slices.Concat(inputs, outputs) {
		p.value.Walk(folded, (*model.Value).Fold)
		port := model.Port{Name: p.Name, Value: p.value, Type: p.Type}
		for axis, l := range p.lengths {
			if l.free && symbols[l] == "" {
				symbols[l] = fmt.Sprintf("%s_%d", p.Name, axis)
			}
			port.Symbols = append(port.Symbols, symbols[l])
		}
		ports = append(ports, port)
	}
	return model.Encode(ports[:len(inputs)], ports[len(inputs):])
}
