package convert_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/onnx/convert"
)

func Example() {
	ascend, err := convert.Named("ascend")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v\n", ascend.Types, ascend.Interpolation.Methods)
	// Output: [float32 int32 int64 uint8 bool] [nearest]
}
