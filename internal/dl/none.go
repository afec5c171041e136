//go:build !(linux || darwin) || !(amd64 || arm64) || cpuonly

package dl

import (
	"errors"
	"fmt"
)

var errNone = fmt.Errorf("%w: eddy loads libraries only on 64-bit Linux and macOS, and not when it is built with the tag cpuonly", errors.ErrUnsupported)

func open(string) (uintptr, error)    { return 0, errNone }
func bind(any, uintptr, string) error { return errNone }
