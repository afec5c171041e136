package dist_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/dist"
)

// Under "mpiexec -n 4" this prints 10. docs/distributed.md trains a model.
func Example() {
	err := dist.Run(func(world *dist.World) error {
		total := []float64{float64(world.Rank() + 1)}
		if err := world.Sum(total); err != nil || world.Rank() > 0 {
			return err
		}
		_, err := fmt.Println(total[0])
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 1
}
