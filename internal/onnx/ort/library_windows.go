package ort

import (
	"unicode/utf16"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

func libraryNames() []string { return []string{"onnxruntime.dll"} }

// open loads a library, and returns its OrtApiBase. Package dl does not serve Windows, where Qualcomm's and AMD's NPUs are.
func open(paths []string) (unsafe.Pointer, error) {
	entry := windows.NewLazyDLL(paths[0]).NewProc("OrtGetApiBase")
	if err := entry.Find(); err != nil {
		return nil, err
	}
	var base func() unsafe.Pointer
	purego.RegisterFunc(&base, entry.Addr())
	return base(), nil
}

// nativePath is a path as ORTCHAR_T.
func nativePath(path string) unsafe.Pointer {
	return unsafe.Pointer(&utf16.Encode([]rune(path + "\x00"))[0])
}
