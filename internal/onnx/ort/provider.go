package ort

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Provider is an execution provider with its options. The zero value is the runtime's own, on the CPU.
type Provider struct {
	Name     string // such as "QNNExecutionProvider"
	Options  map[string]string
	Plugin   string   // the path of its library, if it is not built into the runtime
	Hardware Hardware // the kind of device that a plug-in must find
}

// Hardware is a kind of device. GPU and NPU have their numbers in OrtHardwareDeviceType.
type Hardware int32

// The kinds of device.
const (
	Accelerator Hardware = iota // an NPU, or else a GPU
	GPU
	NPU
)

func (h Hardware) String() string {
	return [...]string{Accelerator: "NPU or GPU", GPU: "GPU", NPU: "NPU"}[h]
}

// attach adds the provider to a session's options, as the only one that may run a node.
func (r *Runtime) attach(options handle, p Provider) error {
	if p.Name == "" {
		return nil
	}
	var keys, values []*byte
	for _, key := range slices.Sorted(maps.Keys(p.Options)) {
		pair := cStrings([]string{key, p.Options[key]})
		keys = append(keys, pair[0])
		values = append(values, pair[1])
	}
	a := &r.api
	if err := a.check(a.AddSessionConfigEntry(options, noFallbackKey, "1")); err != nil {
		return err
	}
	// These two keep their options in an object of their own.
	withObject := func(create func(*handle) status, update configure, add func(options, own handle) status, release func(handle)) error {
		var own handle
		if err := a.check(create(&own)); err != nil {
			return err
		}
		defer release(own)
		if err := a.check(update(own, keys, values, len(keys))); err != nil {
			return err
		}
		return a.check(add(options, own))
	}
	switch name := strings.TrimSuffix(p.Name, "ExecutionProvider"); {
	case p.Plugin != "":
		device, err := r.pluginDevice(p)
		if err != nil {
			return err
		}
		return a.check(r.plugins.SessionOptionsAppendExecutionProvider_V2(options, r.env, []handle{device}, 1, keys, values, len(keys)))
	case name == "CANN":
		return withObject(a.CreateCANNProviderOptions, a.UpdateCANNProviderOptions,
			a.SessionOptionsAppendExecutionProvider_CANN, a.ReleaseCANNProviderOptions)
	case name == "Tensorrt":
		return withObject(a.CreateTensorRTProviderOptions, a.UpdateTensorRTProviderOptions,
			a.SessionOptionsAppendExecutionProvider_TensorRT_V2, a.ReleaseTensorRTProviderOptions)
	case name == "VitisAI":
		return a.check(a.SessionOptionsAppendExecutionProvider_VitisAI(options, keys, values, len(keys)))
	default:
		return a.check(a.SessionOptionsAppendExecutionProvider(options, name, keys, values, len(keys)))
	}
}

// pluginDevice registers a plug-in once, and returns its first device of the kind that is wanted.
func (r *Runtime) pluginDevice(p Provider) (handle, error) {
	if r.plugins == nil {
		return 0, fmt.Errorf("a plug-in needs ONNX Runtime 1.%d or later, not %s", pluginVersion, r.Version)
	}
	register, _ := r.registered.LoadOrStore(p.Plugin, sync.OnceValue(func() error {
		return r.api.check(r.plugins.RegisterExecutionProviderLibrary(r.env, p.Name, nativePath(p.Plugin)))
	}))
	if err := register.(func() error)(); err != nil {
		return 0, fmt.Errorf("the plug-in %s: %w", p.Plugin, err)
	}
	var first *handle
	var count int
	if err := r.api.check(r.plugins.GetEpDevices(r.env, &first, &count)); err != nil {
		return 0, err
	}
	kinds := []Hardware{p.Hardware}
	if p.Hardware == Accelerator {
		kinds = []Hardware{NPU, GPU}
	}
	for _, kind := range kinds {
		for _, d := range unsafe.Slice(first, count) {
			if r.plugins.EpDevice_EpName(d) == p.Name && Hardware(r.plugins.HardwareDevice_Type(r.plugins.EpDevice_Device(d))) == kind {
				return d, nil
			}
		}
	}
	return 0, fmt.Errorf("the plug-in %s finds no %v for %s", p.Plugin, p.Hardware, p.Name)
}
