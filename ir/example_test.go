package ir_test

import (
	"fmt"

	"github.com/eddy/eddy/ir"
)

func Example() {
	var p ir.Program
	vector := ir.Type{DType: ir.Float32, Shape: ir.Shape{4}}
	x := p.Append(ir.Origin{}, ir.Input{Slot: 0}, vector)
	square := p.Append(ir.Origin{}, ir.Mul, vector, x, x)
	p.Outputs = []*ir.Value{square}
	fmt.Println(p.Verify(), p.Uses()[x], square.Flops())
	// Output: <nil> 2 4
}
