package conformance_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/conformance"
)

func Example() {
	c, err := conformance.Load("testdata/conv2d-000.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	_, err = c.Check("cpu")
	fmt.Println(c.Op, err)
	// Output: conv2d <nil>
}
