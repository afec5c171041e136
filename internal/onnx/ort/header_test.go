package ort_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/ir"
)

// argument is C that compiles only where the parameter is of the Go type's kind: a pointer, or an integer.
func argument(t reflect.Type) string {
	if t.Kind() == reflect.Int || t.Kind() == reflect.Int32 || t.Kind() == reflect.Uint32 {
		return fmt.Sprintf("(int%d_t)1", t.Bits())
	}
	return "(void *)0"
}

func TestTheBindingMatchesTheHeader(t *testing.T) {
	source := []string{"#include <stddef.h>", "#include <onnxruntime_c_api.h>"}
	assert := func(format string, args ...any) {
		source = append(source, fmt.Sprintf(`_Static_assert(%s, "");`, fmt.Sprintf(format, args...)))
	}
	for _, table := range ort.Tables {
		for field := range table.Type.Fields() {
			var args []string
			for in := range field.Type.Ins() {
				args = append(args, argument(in))
			}
			assert("offsetof(%s, %s) == %s * sizeof(void *)", table.Name, field.Name, field.Tag.Get("at"))
			call := fmt.Sprintf("((%s *)0)->%s(%s)", table.Name, field.Name, strings.Join(args, ", "))
			if field.Type.NumOut() == 0 {
				assert("__builtin_types_compatible_p(__typeof__(%s), void)", call)
			} else if out := field.Type.Out(0); out.Kind() == reflect.String {
				assert("sizeof(*%s) == 1", call)
			} else {
				assert("sizeof(%s) == %d", call, out.Size())
			}
		}
	}
	constants := maps.Clone(ort.Constants)
	for name, dtype := range map[string]ir.DType{"FLOAT": ir.Float32, "DOUBLE": ir.Float64, "INT32": ir.Int32, "INT64": ir.Int64, "UINT8": ir.Uint8, "BOOL": ir.Bool} {
		constants["ONNX_TENSOR_ELEMENT_DATA_TYPE_"+name] = model.ElementType(dtype)
	}
	for name, value := range constants {
		assert("%s == %d", name, value)
	}
	assert("OrtHardwareDeviceType_CPU < OrtHardwareDeviceType_GPU && OrtHardwareDeviceType_GPU < OrtHardwareDeviceType_NPU")
	path := filepath.Join(t.TempDir(), "binding.c")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(source, "\n")), 0o600))
	onnxkit.CompileC(t, "-fsyntax-only", "-Wno-nonnull", path)

	keys, err := os.ReadFile(onnxkit.Installed(t, "include/onnxruntime/core/session/onnxruntime_session_options_config_keys.h"))
	require.NoError(t, err)
	require.Regexp(t, `DisableCPUEPFallback = "`+regexp.QuoteMeta(ort.NoFallbackKey)+`"`, string(keys))
}
