package npu

import "github.com/eddy/eddy/internal/onnx/ort"

// target is a vendor's compiler. Its table has the same name.
type target struct {
	name      string
	provider  string       // its execution provider in ONNX Runtime, if it is reached that way
	hardware  ort.Hardware // the kind of device that its plug-in must find
	install   string
	precision string            // what its vendor says that it computes in, under the defaults
	defaults  map[string]string // they choose the NPU, and float32 where the provider would take float16 unasked
	lazy      bool              // it compiles a model only at its first run
}

const (
	reference     = "reference"
	openVINO      = "openvino"
	openVINOOnCPU = "openvino/cpu"
	qnn           = "qnn"
)

// targets is in the order in which plain "npu" tries them.
var targets = []target{
	{
		name: "ascend", provider: "CANNExecutionProvider", hardware: ort.NPU, precision: "float32", lazy: true,
		install:  "Huawei's CANN toolkit and a runtime built with --use_cann",
		defaults: map[string]string{"precision_mode": "must_keep_origin_dtype", "op_select_impl_mode": "high_precision", "dump_om_model": "0"},
	},
	{
		name: "tensorrt", provider: "TensorrtExecutionProvider", hardware: ort.GPU, precision: "TF32",
		install: "CUDA, TensorRT and ONNX Runtime's GPU release",
	},
	{name: openVINO, install: "OpenVINO's ONNX front end, its plug-in for the device, and for an NPU Intel's driver"},
	{
		name: qnn, provider: "QNNExecutionProvider", hardware: ort.NPU, precision: "float16",
		install:  "Qualcomm's AI Runtime SDK and a runtime built with --use_qnn, or the onnxruntime-qnn plug-in",
		defaults: map[string]string{"enable_htp_fp16_precision": "0", "offload_graph_io_quantization": "0"},
	},
	{
		name: "vitisai", provider: "VitisAIExecutionProvider", hardware: ort.NPU, precision: "bfloat16",
		install: "AMD's Ryzen AI Software, which has a runtime of its own",
	},
	{
		name: "coreml", provider: "CoreMLExecutionProvider", hardware: ort.NPU, precision: "float16",
		install:  "macOS 12 or later and ONNX Runtime's release for it, 1.21 or later",
		defaults: map[string]string{"ModelFormat": "MLProgram", "MLComputeUnits": "CPUAndNeuralEngine"},
	},
	{name: reference, install: "a working ONNX Runtime", precision: "float32"},
}

func targetNames() (names []string) {
	for _, t := range targets {
		names = append(names, t.name)
	}
	return names
}
