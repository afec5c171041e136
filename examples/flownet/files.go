package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/eddy/eddy/examples/flownet/internal/output"
)

// checkOutput returns an error if the file that a flag names must not be replaced.
func checkOutput(path string) error {
	err := output.CheckReplaceable(path)
	if errors.Is(err, output.ErrForeignImage) {
		return fmt.Errorf("%w: write somewhere else, or delete it first", err)
	}
	return err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
