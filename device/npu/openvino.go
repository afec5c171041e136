package npu

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/onnx/openvino"
	"github.com/eddy/eddy/ir"
)

const precisionProperty = "INFERENCE_PRECISION_HINT"

// openVINOCPUDefaults keep the CPU plug-in from computing in bfloat16 where the processor has it, and from pinning Go's threads to cores.
var openVINOCPUDefaults = map[string]string{precisionProperty: "f32", "EXECUTION_MODE_HINT": "ACCURACY", "ENABLE_CPU_PINNING": "NO"}

// openVINOCompiler reaches Intel's NPU, or the CPU, through OpenVINO's own library.
func openVINOCompiler(onCPU bool, o Options) (*compiler, error) {
	if o.Plugin != "" {
		return nil, errors.New("npu:openvino takes no plug-in, because it does not go through ONNX Runtime")
	}
	kind, properties := "NPU", map[string]string{}
	if onCPU {
		kind = "CPU"
		maps.Copy(properties, openVINOCPUDefaults)
	}
	for key, value := range o.Provider {
		properties[strings.ToUpper(key)] = value
	}
	d, err := openvino.Load(o.Library, kind)
	if err != nil {
		return nil, err
	}
	hardware, err := d.Property("FULL_DEVICE_NAME")
	if err != nil {
		return nil, fmt.Errorf("OpenVINO %s finds no %s, for which it needs its plug-in and any driver: %w", d.Version, kind, err)
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if err := d.SetProperty(key, properties[key]); err != nil {
			return nil, fmt.Errorf("the property %s: %w", key, err)
		}
	}
	precision, err := d.Property(precisionProperty)
	if err != nil { // Only the NPU's plug-in may keep it to itself.
		precision = "f16"
	}
	return &compiler{
		description: fmt.Sprintf("%s, through OpenVINO %s", strings.TrimSpace(hardware), d.Version),
		precision:   strings.Replace(precision, "f", "float", 1), // as in f32 and bf16
		newSession:  func(file []byte) (session, error) { return d.NewSession(file) },
	}, nil
}

// inexactInOpenVINO says why OpenVINO, which would compile a request, may not give eddy's result. It returns "" if it does.
func inexactInOpenVINO(r device.Request) string {
	const largestExact = 1 << 24 // of the integers in float32
	types := append([]ir.Type{r.Result}, r.Operands...)
	isWide := func(t ir.Type) bool { return t.DType == ir.Int32 || t.DType == ir.Int64 }
	switch p := r.Primitive.(type) {
	case ir.WindowCorrelation:
		return "its sampling turns an infinite cost into NaN"
	case ir.GridSample:
		if p.Mode == ir.SampleNearest && p.Padding == ir.OutsideReflection {
			return "it reflects some positions to another nearest pixel"
		}
	case ir.MaxPool, ir.Pick: // Their integers are positions in an image, which are small if it is.
		if !isWide(r.Operands[0]) && !slices.ContainsFunc(types, func(t ir.Type) bool { return t.Shape.Size() > largestExact }) {
			return ""
		}
	}
	if slices.ContainsFunc(types, isWide) {
		return "it does not keep every bit of a large integer"
	}
	return ""
}
