package converter

import (
	"fmt"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/convert"
)

// Accepts returns nil if the target can compute a primitive at those types, and else the reason.
func Accepts(t convert.Table, origin ir.Named, p ir.Primitive, operands []ir.Type, result ir.Type) error {
	c, call := Converter{Table: t}, Call{Op: origin, Primitive: p, Result: result}
	for _, operand := range operands {
		call.Operands = append(call.Operands, c.Input("", operand, false))
	}
	_, err := c.Convert(call)
	return err
}

// Partition is a program as an ONNX model.
type Partition struct {
	File            []byte
	Inputs, Outputs []Port
	Slots           []int // the program's slot for each input; the model has only the inputs that it reads
}

// Program converts primitives that the target has accepted one by one.
func Program(t convert.Table, program *ir.Program) (p Partition, err error) {
	// The table's limits are not applied again: each computed primitive has passed them, and views need no operator of the target's.
	c := Converter{Table: convert.Table{Name: t.Name, GlobalAsReduce: t.GlobalAsReduce, LosesNaN: t.LosesNaN}}
	converted := make(map[*ir.Value]*Tensor, len(program.Values))
	for _, v := range program.Values {
		call := Call{Op: v.Origin.Op, Primitive: v.Primitive, Result: v.Type}
		for _, operand := range v.Operands {
			call.Operands = append(call.Operands, converted[operand])
		}
		if _, isInput := v.Primitive.(ir.Input); isInput {
			converted[v] = c.Input("", v.Type, false)
		} else if converted[v], err = c.Convert(call); err != nil {
			return p, fmt.Errorf("%v: %w", v.Origin.Node, err)
		}
	}
	read := map[*model.Value]bool{}
	for i, v := range program.Outputs {
		converted[v].value.Walk(read, func(*model.Value) {})
		p.Outputs = append(p.Outputs, Port{fmt.Sprint("output", i), converted[v]})
	}
	for _, v := range program.Values {
		if input, ok := v.Primitive.(ir.Input); ok && read[converted[v].value] {
			p.Inputs = append(p.Inputs, Port{fmt.Sprint("input", len(p.Inputs)), converted[v]})
			p.Slots = append(p.Slots, input.Slot)
		}
	}
	p.File, err = Encode(p.Inputs, p.Outputs)
	return p, err
}
