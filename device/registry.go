package device

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Driver finds the devices of one kind.
type Driver interface {
	// Open returns the device named "KIND:which", or the first one if which is "". It returns the
	// same device each time. If there is none, its error says what it looked for.
	Open(which string) (Device, error)
	// Survey lists the devices that are present, and those that are not with the reasons.
	Survey() []Finding
}

// Finding is one line of a [Survey].
type Finding struct {
	Name        string
	Description string // of a device that is present
	Err         error  // why it is not
}

var drivers = struct {
	sync.RWMutex
	byKind map[string]Driver
}{byKind: map[string]Driver{}}

// Register makes the devices of a kind, such as "cuda", known to annotations.
func Register(kind string, d Driver) {
	drivers.Lock()
	defer drivers.Unlock()
	drivers.byKind[kind] = d
}

// Open returns a device by a name such as "cpu", "cuda", "cuda:1" or "npu:openvino".
func Open(name string) (Device, error) {
	drivers.RLock()
	defer drivers.RUnlock()
	kind, which, _ := strings.Cut(name, ":")
	driver, known := drivers.byKind[kind]
	if !known {
		return nil, fmt.Errorf("there is no device %q: the kinds in this program are %v", name, slices.Sorted(maps.Keys(drivers.byKind)))
	}
	d, err := driver.Open(which)
	if err != nil {
		return nil, fmt.Errorf("there is no device %q: %w", name, err)
	}
	return d, nil
}

// Survey lists what every driver finds.
func Survey() (findings []Finding) {
	drivers.RLock()
	defer drivers.RUnlock()
	for _, kind := range slices.Sorted(maps.Keys(drivers.byKind)) {
		findings = append(findings, drivers.byKind[kind].Survey()...)
	}
	return findings
}
