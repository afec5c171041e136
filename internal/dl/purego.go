//go:build (linux || darwin) && (amd64 || arm64) && !cpuonly

package dl

import "github.com/ebitengine/purego"

func open(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
}

func bind(function any, library uintptr, name string) error {
	address, err := purego.Dlsym(library, name)
	if err != nil {
		return err
	}
	if variable, isAddress := function.(*uintptr); isAddress {
		*variable = address
	} else {
		BindAddress(function, address)
	}
	return nil
}
