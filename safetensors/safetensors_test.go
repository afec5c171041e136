package safetensors

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

func encoded(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

var sample = encoded(
	`{"__metadata__":{"k":"v"},"a":{"dtype":"U8","shape":[1,2],"data_offsets":[4,6]},"b":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}    `,
	"\x00\x00\xc0\x3f\x07\x09")

func TestBytesWrittenOutByHand(t *testing.T) {
	file, err := decode(bytes.NewReader(sample), len(sample))
	require.NoError(t, err)
	require.Equal(t, map[string]string{"k": "v"}, file.Metadata)
	require.Equal(t, ir.TensorOf(ir.Type{DType: ir.Uint8, Shape: ir.Shape{1, 2}}, 7, 9), file.Tensors["a"])
	require.Equal(t, []float64{1.5}, file.Tensors["b"].Values())

	path := filepath.Join(t.TempDir(), "file.safetensors")
	require.NoError(t, file.Write(path))
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, sample, written)
}

func TestBadFiles(t *testing.T) {
	one := func(dtype, shape, offsets string) []byte {
		return encoded(`{"x":{"dtype":"`+dtype+`","shape":`+shape+`,"data_offsets":`+offsets+`}}`, "1234")
	}
	for want, contents := range map[string][]byte{
		"cut off in its header":        []byte("some other file"),
		"a zip archive":                []byte("PK\x03\x04 from torch.save"),
		"its header is null":           encoded("null", ""),
		"2 bytes belong to no tensor":  one("U8", "[2]", "[0,2]"),
		"the data before it ends at 0": one("U8", "[2]", "[2,4]"),
		"the data before it ends at 3": encoded(`{"x":{"dtype":"U8","shape":[3],"data_offsets":[0,3]},"y":{"dtype":"U8","shape":[1],"data_offsets":[2,3]}}`, "1234"),
		"65 axes are too many":         one("U8", "[0"+strings.Repeat(",1", 64)+"]", "[0,0]"),
		"[0 -1] has a":                 one("U8", "[0,-1]", "[0,0]"),
		"not a safetensors file":       encoded("[1]", ""),
		`"F8_E5M2" is not one of`:      one("F8_E5M2", "[4]", "[0,4]"),
		"shape [-1] has a":             one("F32", "[-1]", "[0,4]"),
		"too large":                    one("F32", "[2000000000,2000000000]", "[0,4]"),
		"cannot hold F32[2]":           one("F32", "[2]", "[0,4]"),
		"the file is cut off":          one("U8", "[1000000000]", "[0,1000000000]"),
	} {
		path := filepath.Join(t.TempDir(), "bad.safetensors")
		require.NoError(t, os.WriteFile(path, contents, 0o600))
		_, err := Read(path)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
	}
	for length := range sample {
		_, err := decode(bytes.NewReader(sample[:length]), length)
		require.Error(t, err)
	}
}

// The file is from safetensors.torch.save_file, of torch.tensor(want).to(dtype) for each name.
func TestPyTorchsTypesAreWidened(t *testing.T) {
	file, err := Read("testdata/pytorch.safetensors")
	require.NoError(t, err)
	vector := func(dtype ir.DType, values ...float64) ir.Tensor {
		return ir.TensorOf(ir.Type{DType: dtype, Shape: ir.Shape{len(values)}}, values...)
	}
	want := map[string]ir.Tensor{
		"float16":  vector(ir.Float32, 1.5, -65504, 0x1p-24, math.Inf(1)),
		"bfloat16": vector(ir.Float32, 1.5, -0x1p127, 0x1p-133),
		"bool":     vector(ir.Bool, 1, 0, 1),
		"int8":     vector(ir.Int32, -128, 127),
		"int16":    vector(ir.Int32, -32768, 32767),
		"uint16":   vector(ir.Int32, 65535),
		"uint32":   vector(ir.Int64, 4294967295),
		"empty":    ir.NewTensor(ir.Type{Shape: ir.Shape{3, 0}}),
	}
	require.Equal(t, want, file.Tensors)

	path := filepath.Join(t.TempDir(), "again.safetensors")
	require.NoError(t, file.Write(path))
	file, err = Read(path)
	require.NoError(t, err)
	require.Equal(t, want, file.Tensors)
}

func TestALongTensorIsWidenedToItsEnd(t *testing.T) {
	const length = 150_001
	narrow, want := make([]int16, length), make([]int32, length)
	for i := range narrow {
		narrow[i], want[i] = int16(i%30_011), int32(i%30_011)
	}
	contents := encoded(fmt.Sprintf(`{"x":{"dtype":"I16","shape":[%d],"data_offsets":[0,%d]}}`, length, 2*length), string(ir.Reinterpret[byte](narrow)))
	file, err := decode(bytes.NewReader(contents), len(contents))
	require.NoError(t, err)
	require.Equal(t, want, ir.Reinterpret[int32](file.Tensors["x"].Data))
}

func TestAFileLargerThanMemoryIsRefusedFromItsHeader(t *testing.T) {
	contents := encoded(`{"x":{"dtype":"F16","shape":[1048576,1048576],"data_offsets":[0,2199023255552]}}`, "")
	_, err := decode(bytes.NewReader(contents), len(contents)+1<<41)
	require.ErrorContains(t, err, "out of memory")
}

func TestWritingMakesNoCopy(t *testing.T) {
	file := File{Tensors: map[string]ir.Tensor{"x": ir.NewTensor(ir.Type{Shape: ir.Shape{1 << 20}})}}
	path := filepath.Join(t.TempDir(), "large.safetensors")
	require.Less(t, testkit.Allocated(func() { require.NoError(t, file.Write(path)) }), 1<<19)
}

func TestWhatCouldNotBeReadIsNotWritten(t *testing.T) {
	scalar := ir.NewTensor(ir.Type{})
	for want, tensors := range map[string]map[string]ir.Tensor{
		"not __metadata__":          {metadataKey: scalar},
		"must be UTF-8":             {"\xff": scalar},
		"unknown element type 9":    {"x": {Type: ir.Type{DType: 9}}},
		"4 bytes are no float32[2]": {"x": {Type: ir.Type{Shape: ir.Shape{2}}, Data: scalar.Data}},
	} {
		path := filepath.Join(t.TempDir(), "bad.safetensors")
		require.ErrorContains(t, File{Tensors: tensors}.Write(path), want)
		require.NoFileExists(t, path)
	}
}
