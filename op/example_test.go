package op_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

func Example() {
	images := op.Arg{Type: ir.Type{DType: ir.Float32, Shape: ir.Shape{1, 3, 8, 8}}}
	call, err := op.Lower(op.Interpolate{Method: op.Bilinear, Scale: [2]float64{2, 0.5}}, []op.Arg{images})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(call.Primitive.Name(), call.Type)
	// Output: resample float32[1 3 16 4]
}
