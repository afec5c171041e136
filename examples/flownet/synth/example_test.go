package synth_test

import (
	"fmt"

	"github.com/eddy/eddy/examples/flownet/synth"
)

func Example() {
	first, second, truth := synth.New(1).Pair(0, 64, 48)
	fmt.Println(len(first.Pix), len(second.Pix), len(truth.UV))
	// Output: 9216 9216 6144
}
