//go:build windows || ((linux || darwin) && (amd64 || arm64) && !cpuonly)

package dl

import "github.com/ebitengine/purego"

// BindAddress sets the Go function to which the pointer points to the C function at an address.
func BindAddress(function any, address uintptr) { purego.RegisterFunc(function, address) }
