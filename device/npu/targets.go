package npu

// target is a vendor's execution provider. Its table has the same name.
type target struct {
	name, provider string
	install        string
	defaults       map[string]string // they choose the NPU, and float32 where the provider would take float16 unasked
}

const reference = "reference"

// targets is in the order in which plain "npu" tries them.
var targets = []target{
	{"ascend", "CANNExecutionProvider", "Huawei's CANN toolkit and a runtime built with --use_cann",
		map[string]string{"precision_mode": "must_keep_origin_dtype", "op_select_impl_mode": "high_precision", "dump_om_model": "0"}},
	{"tensorrt", "TensorrtExecutionProvider", "CUDA, TensorRT and ONNX Runtime's GPU release", nil},
	{"openvino", "OpenVINOExecutionProvider", "Intel's NPU driver, OpenVINO and a runtime built with --use_openvino",
		map[string]string{"device_type": "NPU"}},
	{"qnn", "QNNExecutionProvider", "Qualcomm's AI Runtime SDK and a runtime built with --use_qnn, or the onnxruntime-qnn plug-in",
		map[string]string{"enable_htp_fp16_precision": "0", "offload_graph_io_quantization": "0"}},
	{"vitisai", "VitisAIExecutionProvider", "AMD's Ryzen AI Software, which has a runtime of its own", nil},
	{"coreml", "CoreMLExecutionProvider", "macOS 12 or later and ONNX Runtime's release for it, 1.21 or later",
		map[string]string{"ModelFormat": "MLProgram", "MLComputeUnits": "CPUAndNeuralEngine"}},
	{name: reference},
}

func targetNames() (names []string) {
	for _, t := range targets {
		names = append(names, t.name)
	}
	return names
}
