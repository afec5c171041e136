// Command build compiles the CUDA emulator, and prints its path, for EDDY_CUDA_DRIVER.
package main

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/internal/testkit/cudatest"
)

func main() {
	path, err := cudatest.Build()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
