package openvino

import (
	"fmt"
	"strings"

	"github.com/eddy/eddy/internal/dl"
)

// handle points at one of OpenVINO's opaque objects.
type handle uintptr

// status is 0 for success.
type status int32

// api is the functions that are used. None takes an element type, because releases number those differently.
type api struct {
	LastError func() *byte `c:"ov_get_last_err_msg"`
	FreeText  func(*byte)  `c:"ov_free"`

	Version     func(version *[2]*byte) status `c:"ov_get_openvino_version"`
	FreeVersion func(version *[2]*byte)        `c:"ov_version_free"`

	CreateCore  func(core *handle) status                                  `c:"ov_core_create"`
	GetProperty func(core handle, device, key string, value **byte) status `c:"ov_core_get_property"`
	// SetProperty and Compile are variadic in C. On amd64, where Intel's NPUs are, that makes no difference to the caller.
	SetProperty func(core handle, device, key, value string) status                              `c:"ov_core_set_property"`
	Compile     func(core, model handle, device string, properties int, compiled *handle) status `c:"ov_core_compile_model"`

	ReadModel    func(core handle, file []byte, size int, weights handle, model *handle) status `c:"ov_core_read_model_from_memory_buffer"`
	FreeModel    func(model handle)                                                             `c:"ov_model_free"`
	FreeCompiled func(compiled handle)                                                          `c:"ov_compiled_model_free"`

	CreateRequest func(compiled handle, request *handle) status `c:"ov_compiled_model_create_infer_request"`
	Infer         func(request handle) status                   `c:"ov_infer_request_infer"`
	FreeRequest   func(request handle)                          `c:"ov_infer_request_free"`

	GetTensor  func(request handle, name string, tensor *handle) status `c:"ov_infer_request_get_tensor"`
	TensorData func(tensor handle, data **byte) status                  `c:"ov_tensor_data"`
	TensorSize func(tensor handle, bytes *int) status                   `c:"ov_tensor_get_byte_size"`
	FreeTensor func(tensor handle)                                      `c:"ov_tensor_free"`
}

// check turns a status into an error, whose text is one line without OpenVINO's own stack of source files.
func (a *api) check(s status) error {
	if s == 0 {
		return nil
	}
	var words []string
	for line := range strings.Lines(a.take(a.LastError())) {
		if !strings.HasPrefix(line, "Exception from ") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return fmt.Errorf("OpenVINO's error %d: %s", s, strings.Join(words, " "))
}

// take copies a text that OpenVINO has allocated, and frees it.
func (a *api) take(text *byte) string {
	defer a.FreeText(text)
	return dl.String(text)
}
