// Package dl calls the C libraries that are found at run time, without cgo.
package dl

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// Library is a shared library that stays loaded.
type Library struct {
	Path   string
	handle uintptr
}

// Open loads the first of some libraries that loads. A bare name is looked for where the system looks.
func Open(paths ...string) (Library, error) {
	var reasons []string
	for _, path := range paths {
		handle, err := open(path)
		if err == nil {
			return Library{path, handle}, nil
		}
		if errors.Is(err, errors.ErrUnsupported) {
			return Library{}, err
		}
		reasons = append(reasons, err.Error())
	}
	return Library{}, errors.New(strings.Join(reasons, "; "))
}

// Bind sets each field of a struct of functions to the library's symbol that its tag "c" names.
// A uintptr field gets the symbol's address.
func (l Library) Bind(functions any) error {
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		if err := bind(value.Addr().Interface(), l.handle, field.Tag.Get("c")); err != nil {
			return fmt.Errorf("%s has no %s", l.Path, field.Tag.Get("c"))
		}
	}
	return nil
}
