package cuda_test

import (
	"fmt"

	"github.com/eddy/eddy/device"
	_ "github.com/eddy/eddy/device/cuda" // package exec imports it too
)

// A GPU that is absent is an error, which says why.
func Example() {
	_, err := device.Open("cuda:first")
	fmt.Println(err)
	// Output: there is no device "cuda:first": a GPU is named by its number, as in "cuda:0"
}
