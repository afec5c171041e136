package flow_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/examples/flownet/flow"
)

func ExampleScore() {
	predicted, truth := flow.NewField(3, 1), flow.NewField(3, 1)
	truth.Set(0, 3, 4)
	truth.Set(1, flow.Unknown, flow.Unknown)
	m, err := flow.Score(predicted, truth)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.EPE, m.FlAll, m.Pixels)
	// Output: 2.5 0.5 2
}
