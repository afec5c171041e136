package npu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/onnx/openvino"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
)

// standIn builds testdata/standin.c, and returns it with a reader of its log.
func standIn(t *testing.T, version, provider string, lenient int, defines ...string) (library string, calls func() string) {
	onnxkit.Runtime(t)
	library, log := filepath.Join(t.TempDir(), "standin.so"), filepath.Join(t.TempDir(), "log")
	onnxkit.CompileC(t, append(defines, "-shared", "-fPIC", "testdata/standin.c", "-ldl", "-o", library, fmt.Sprint("-DLENIENT=", lenient), fmt.Sprintf("-DLOG=%q", log),
		fmt.Sprintf("-DREAL=%q", os.Getenv(ort.LibraryVariable)), fmt.Sprintf("-DVERSION=%q", version), fmt.Sprintf("-DPROVIDER=%q", provider))...)
	return library, func() string {
		text, err := os.ReadFile(log)
		require.NoError(t, err)
		return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "; ")
	}
}

const noFallback = "session session.disable_cpu_ep_fallback=1; "

func TestEachProviderIsAttachedWithItsOptions(t *testing.T) {
	for _, c := range []struct{ target, provider, want string }{
		{"ascend", "CANN", "update CANN a=é dump_om_model=0 op_select_impl_mode=high_precision precision_mode=mine; append CANN; release CANN"},
		{"tensorrt", "Tensorrt", "update TensorRT a=é precision_mode=mine; append TensorRT; release TensorRT"},
		{"qnn", "QNN", "QNN a=é backend_path=libQnnHtp.so enable_htp_fp16_precision=0 offload_graph_io_quantization=0 precision_mode=mine"},
		{"vitisai", "VitisAI", "append VitisAI a=é precision_mode=mine"},
		{"coreml", "CoreML", "CoreML MLComputeUnits=CPUAndNeuralEngine ModelFormat=MLProgram a=é precision_mode=mine"},
	} {
		library, calls := standIn(t, "1.20.0", c.provider+"ExecutionProvider", 1)
		d, err := Open(c.target, Options{Library: library, Provider: map[string]string{"a": "é", "precision_mode": "mine"}})
		require.NoError(t, err)
		require.Equal(t, "npu:"+c.target, d.Name())
		require.Equal(t, noFallback+c.want, calls())
	}
}

func TestQNNGetsNoBackendPathBesideABackendType(t *testing.T) {
	library, calls := standIn(t, "1.22.0", "QNNExecutionProvider", 1)
	_, err := Open("qnn", Options{Library: library, Provider: map[string]string{"backend_type": "gpu"}})
	require.NoError(t, err)
	require.Contains(t, calls(), "QNN backend_type=gpu enable")
}

func TestAPluginIsRegisteredOnce(t *testing.T) {
	library, calls := standIn(t, "1.22.0", "none", 1)
	for range 2 {
		_, err := Open("qnn", Options{Library: library, Plugin: "qnn.so"})
		require.NoError(t, err)
	}
	appended := "CPUExecutionProvider enable_htp_fp16_precision=0 offload_graph_io_quantization=0"
	require.Equal(t, noFallback+"register QNNExecutionProvider=qnn.so; "+appended+"; "+noFallback+appended, calls())

	_, err := Open("vitisai", Options{Library: library, Plugin: "qnn.so"})
	require.ErrorContains(t, err, "finds no NPU for VitisAIExecutionProvider")
	library, _ = standIn(t, "1.22.0", "none", 1, "-DHARDWARE=OrtHardwareDeviceType_GPU")
	_, err = Open("qnn", Options{Library: library, Plugin: "qnn.so"})
	require.ErrorContains(t, err, "finds no NPU for QNNExecutionProvider")
	_, err = Open("qnn", Options{Plugin: filepath.Join(t.TempDir(), "absent.so")})
	require.ErrorContains(t, err, "absent.so")
	library, _ = standIn(t, "1.21.1", "none", 1)
	_, err = Open("qnn", Options{Library: library, Plugin: "qnn.so"})
	require.ErrorContains(t, err, "a plug-in needs ONNX Runtime 1.22 or later")
}

func TestTheRuntimeMayNotFallBackToItsCPU(t *testing.T) {
	library, _ := standIn(t, "1.24.0", "QNNExecutionProvider", 0)
	_, err := Open("qnn", Options{Library: library})
	require.ErrorContains(t, err, "fallback to CPU EP has been explicitly disabled")
}

func TestPlainNPUIsTheFirstFoundAndNeverTheReference(t *testing.T) {
	library, _ := standIn(t, "1.24.0", "QNNExecutionProvider", 1)
	t.Setenv(openvino.LibraryVariable, filepath.Join(t.TempDir(), "absent.so"))
	r := &driver{opened: map[string]*Device{}}
	_, err := r.Open("")
	require.ErrorContains(t, err, "no target is present")
	for _, finding := range r.Survey() {
		require.Equal(t, finding.Name == "npu:reference", finding.Err == nil, finding)
	}

	t.Setenv(ort.LibraryVariable, library)
	first, err := r.Open("")
	require.NoError(t, err)
	named, err := r.Open("qnn")
	require.NoError(t, err)
	require.Same(t, named, first)
}

func TestAMissingLibrarySaysWhatToInstall(t *testing.T) {
	t.Setenv(ort.LibraryVariable, filepath.Join(t.TempDir(), "absent.so"))
	t.Setenv(openvino.LibraryVariable, filepath.Join(t.TempDir(), "absent.so"))
	for _, which := range []string{"", "ascend", "reference"} {
		_, err := (&driver{}).Open(which)
		require.ErrorContains(t, err, "install ONNX Runtime 1.20 or later")
	}
	for _, which := range []string{"tpu", "bm", "qnn/ascend", "openvino/ascend"} {
		_, err := (&driver{}).Open(which)
		require.ErrorContains(t, err, "the NPUs are [ascend tensorrt")
	}
	_, err := Open("reference/tpu", Options{})
	require.ErrorContains(t, err, `there is no target "tpu"`)
}

func TestAnOldRuntimeAndAnAbsentProviderSayWhatToInstall(t *testing.T) {
	library, _ := standIn(t, "1.16.3", "none", 1)
	_, err := Open("reference", Options{Library: library})
	require.ErrorContains(t, err, "1.16.3 is too old: install ONNX Runtime 1.20 or later")
	_, err = Open("ascend", Options{})
	require.ErrorContains(t, err, "no CANNExecutionProvider: install Huawei's CANN toolkit")
}
