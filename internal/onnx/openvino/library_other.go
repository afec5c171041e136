//go:build !windows

package openvino

import "github.com/eddy/eddy/internal/dl"

const libraryName = "libopenvino_c.so"

func (a *api) load(path string) error {
	library, err := dl.Open(path)
	if err != nil {
		return err
	}
	return library.Bind(a)
}
