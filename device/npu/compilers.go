package npu

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/ir"
)

// compiler is a library that turns ONNX files into sessions for one device.
type compiler struct {
	description string
	precision   string
	newSession  func(file []byte) (session, error)
}

// session is a compiled model, whose tensors go by name.
type session interface {
	Run(inputs, outputs map[string]ir.Tensor) error
}

// providerCompiler reaches a target through its execution provider in ONNX Runtime.
func providerCompiler(t target, o Options) (*compiler, error) {
	if t.name == reference && (o.Plugin != "" || len(o.Provider) > 0) {
		return nil, errors.New("npu:reference takes no plug-in and no provider options")
	}
	library, err := ort.Load(o.Library)
	if err != nil {
		return nil, err
	}
	if t.name != reference && o.Plugin == "" && !slices.Contains(library.Providers, t.provider) {
		return nil, fmt.Errorf("ONNX Runtime %s has %v, and no %s: install %s, and set %s to the path of its library",
			library.Version, library.Providers, t.provider, t.install, ort.LibraryVariable)
	}
	provider := ort.Provider{Name: t.provider, Plugin: o.Plugin, Hardware: t.hardware, Options: map[string]string{}}
	// Before 1.22 the runtime has no default backend for QNN. A plug-in finds its own, and a path may not come with a type.
	if t.name == qnn && o.Plugin == "" && o.Provider["backend_type"] == "" {
		provider.Options["backend_path"] = qnnBackend()
	}
	maps.Copy(provider.Options, t.defaults)
	maps.Copy(provider.Options, o.Provider)
	return &compiler{
		description: fmt.Sprintf("%s of ONNX Runtime %s", cmp.Or(t.provider, "the CPU provider, for tests,"), library.Version),
		precision:   t.precision,
		newSession:  func(file []byte) (session, error) { return library.NewSession(file, provider) },
	}, nil
}

// qnnBackend is the library of Qualcomm's NPU, the Hexagon Tensor Processor.
func qnnBackend() string {
	if runtime.GOOS == "windows" {
		return "QnnHtp.dll"
	}
	return "libQnnHtp.so"
}
