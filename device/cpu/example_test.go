package cpu_test

import (
	"fmt"

	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

func Example() {
	matrix := ir.Type{DType: ir.Float32, Shape: ir.Shape{2, 2}}
	a := ir.TensorOf(matrix, 1, 2, 3, 4)
	product, err := cpu.Evaluate(ir.MatMul{}, matrix, a, a)
	fmt.Println(product.Values(), err)
	// Output: [7 10 15 22] <nil>
}
