package dataset_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/examples/flownet/flow/dataset"
)

func Example() {
	pairs, err := dataset.Find("testdata/pairs.txt")
	if err != nil {
		log.Fatal(err)
	}
	e, err := pairs[0].Read()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pairs[0].Name, e.Frame1.Width, e.Frame1.Height, e.Truth.MaxLength())
	// Output: before.pgm 2 1 1
}
