//go:build !windows

package ort

import (
	"runtime"
	"unsafe"

	"github.com/eddy/eddy/internal/dl"
)

func libraryNames() []string {
	if runtime.GOOS == "darwin" {
		return []string{"libonnxruntime.dylib", "/opt/homebrew/lib/libonnxruntime.dylib"}
	}
	return []string{"libonnxruntime.so.1", "libonnxruntime.so"}
}

// open loads the first of some libraries that loads, and returns its OrtApiBase.
func open(paths []string) (unsafe.Pointer, error) {
	var entry struct {
		Base func() unsafe.Pointer `c:"OrtGetApiBase"`
	}
	library, err := dl.Open(paths...)
	if err == nil {
		err = library.Bind(&entry)
	}
	if err != nil {
		return nil, err
	}
	return entry.Base(), nil
}

// nativePath is a path as ORTCHAR_T.
func nativePath(path string) unsafe.Pointer { return unsafe.Pointer(cStrings([]string{path})[0]) }
