package dist

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// allowedCores is the same for processes that may run on the same cores.
func allowedCores() string {
	var cores unix.CPUSet
	_ = unix.SchedGetaffinity(0, &cores) // without it, they count as shared
	return fmt.Sprint(cores)
}
