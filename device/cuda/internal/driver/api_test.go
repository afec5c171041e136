package driver

import (
	_ "embed"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit/cudatest"
)

//go:embed api.go
var source string

var bindings = cudatest.Bindings{Header: "cuda.h", Functions: API{}, Constants: source, Types: map[string]string{
	"Result": "CUresult", "Context": "CUcontext", "Module": "CUmodule", "Function": "CUfunction",
	"Stream": "CUstream", "Event": "CUevent", "Graph": "CUgraph", "Executable": "CUgraphExec",
}}

func TestTheBindingsMatchTheHeader(t *testing.T) { require.NoError(t, bindings.Check(t)) }

func TestWrongBindingsAreCaught(t *testing.T) {
	wrong := bindings
	wrong.Constants = "package p\nconst Major = 74 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR\n"
	wrong.Functions = struct {
		Unversioned func(unsafe.Pointer) Result         `c:"cuMemFree"`
		Narrow      func(*unsafe.Pointer, int32) Result `c:"cuMemAlloc_v2"`
		Swapped     func(Stream, Event) Result          `c:"cuEventRecord"`
		Short       func(*Stream) Result                `c:"cuStreamCreate"`
		Wide        func(*int) Result                   `c:"cuDeviceGetCount"`
	}{}
	err := wrong.Check(t)
	for _, name := range []string{"CAPABILITY_MAJOR", "cuMemFree", "cuMemAlloc", "cuEventRecord", "cuStreamCreate", "cuDeviceGetCount"} {
		require.ErrorContains(t, err, name)
	}
}
