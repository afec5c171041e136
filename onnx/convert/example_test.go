package convert_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/convert"
)

func Example() {
	ascend, err := convert.Named("ascend")
	if err != nil {
		log.Fatal(err)
	}
	images := ir.Type{DType: ir.Float32, Shape: ir.Shape{1, 2, 8, 8}}
	for _, p := range []ir.Primitive{ir.Add, ir.Warp{}} {
		fmt.Println(ascend.Accepts(nil, p, []ir.Type{images, images}, images))
	}
	// Output:
	// <nil>
	// ascend has no GridSample
}
