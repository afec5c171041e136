package openvino

import (
	"reflect"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

const libraryName = "openvino_c.dll"

// load does what package dl does elsewhere, since many of Intel's NPUs are in Windows machines.
func (a *api) load(path string) error {
	library := windows.NewLazyDLL(path)
	for field, value := range reflect.ValueOf(a).Elem().Fields() {
		function := library.NewProc(field.Tag.Get("c"))
		if err := function.Find(); err != nil {
			return err
		}
		purego.RegisterFunc(value.Addr().Interface(), function.Addr())
	}
	return nil
}
