package cudnn

import (
	_ "embed"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit/cudatest"
	"github.com/eddy/eddy/ir"
)

//go:embed constants.go
var constants string

func TestTheBindingsMatchTheHeader(t *testing.T) {
	types := map[string]string{"status": "cudnnStatus_t", "Handle": "cudnnHandle_t", "descriptor": "cudnnBackendDescriptor_t", "Stream": "cudaStream_t"}
	require.NoError(t, cudatest.Bindings{Header: "cudnn_graph.h", Functions: functions{}, Types: types, Constants: constants}.Check(t))
}

// This much of cuDNN works with no GPU. The library is too large for CI, which has only the emulator's.
func TestCuDNNTakesTheDescriptors(t *testing.T) {
	library, err := Load("")
	if err != nil {
		t.Log("using the emulator, since:", err)
		library, err = Load(cudatest.Enable(t).Path)
	}
	require.NoError(t, err)
	t.Log(library)
	d := &descriptors{Library: library}
	defer d.free()
	for role := range ir.ConvWeight + 1 {
		for _, double := range []bool{false, true} {
			d.operation(Convolution{
				Find: role, Input: ir.Images{N: 2, C: 6, H: 10, W: 9}, Weight: ir.Images{N: 8, C: 3, H: 3, W: 2}, Output: ir.Images{N: 2, C: 8, H: 5, W: 7},
				Stride: [2]int{2, 1}, Padding: [2]int{1, 0}, Dilation: [2]int{1, 2}, Double: double,
			})
			require.NoError(t, d.err)
		}
	}
	d.pack([3]uintptr{256, 512, 768}, 1024)
	require.NoError(t, d.err)
}
