// Package openvino is a small binding to OpenVINO's C library, without cgo: enough to compile an ONNX model for one device and run it.
package openvino

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/eddy/eddy/internal/dl"
)

// LibraryVariable is the environment variable that holds the library's path, where the system's loader does not find it.
const LibraryVariable = "EDDY_OPENVINO"

// Device is one of OpenVINO's devices, with properties of its own. It is safe for concurrent use.
// It is never freed, because freeing a core while another is in use can crash the process.
type Device struct {
	Version string // OpenVINO's

	api  *api
	core handle
	name string
}

// Load opens the library at a path, for a device such as "NPU" or "CPU". For "" the path is that in [LibraryVariable], or else the system's.
func Load(path, device string) (*Device, error) {
	a := new(api)
	if err := a.load(cmp.Or(path, os.Getenv(LibraryVariable), libraryName)); err != nil {
		return nil, fmt.Errorf("OpenVINO does not load (%w): install OpenVINO 2024 or later, and set %s to the path of its %s", err, LibraryVariable, libraryName)
	}
	var version [2]*byte // its build number and its description
	if err := a.check(a.Version(&version)); err != nil {
		return nil, err
	}
	defer a.FreeVersion(&version)
	d := &Device{api: a, name: device}
	d.Version, _, _ = strings.Cut(dl.String(version[0]), "-")
	if err := a.check(a.CreateCore(&d.core)); err != nil {
		return nil, err
	}
	return d, nil
}

// Property returns one of the device's properties, such as "FULL_DEVICE_NAME". It fails if the device or its plug-in is missing.
func (d *Device) Property(key string) (string, error) {
	var value *byte
	if err := d.api.check(d.api.GetProperty(d.core, d.name, key, &value)); err != nil {
		return "", err
	}
	return d.api.take(value), nil
}

// SetProperty sets a property for the models that are compiled later.
func (d *Device) SetProperty(key, value string) error {
	return d.api.check(d.api.SetProperty(d.core, d.name, key, value))
}
