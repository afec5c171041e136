package augment_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/augment"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
)

func ExampleRandom() {
	whole := dataset.Example{Frame1: flow.NewFrame(512, 384), Frame2: flow.NewFrame(512, 384), Truth: flow.NewField(512, 384)}
	e := augment.Random(whole, 128, 96, rand.New(rand.NewPCG(1, 2)))
	truth, valid := e.Truth.Masked()
	fmt.Println(truth.Width, truth.Height, len(valid))
	// Output: 128 96 12288
}
