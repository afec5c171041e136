package safetensors

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/ir"
)

func encoded(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

var sample = encoded(
	`{"__metadata__":{"k":"v"},"a":{"dtype":"U8","shape":[1,2],"data_offsets":[4,6]},"b":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}    `,
	"\x00\x00\xc0\x3f\x07\x09")

func TestBytesWrittenOutByHand(t *testing.T) {
	file, err := decode(bytes.NewReader(sample), int64(len(sample)))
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
		"cut off in its header":  []byte("PK\x03\x04 a zip file"),
		"not a safetensors file": encoded("[1]", ""),
		`"BF16" is not one of`:   one("BF16", "[2]", "[0,4]"),
		"not positive":           one("F32", "[-1]", "[0,4]"),
		"too large":              one("F32", "[2000000000,2000000000]", "[0,4]"),
		"cannot hold float32[2]": one("F32", "[2]", "[0,4]"),
		"the file is cut off":    one("U8", "[1000000000]", "[0,1000000000]"),
	} {
		path := filepath.Join(t.TempDir(), "bad.safetensors")
		require.NoError(t, os.WriteFile(path, contents, 0o600))
		_, err := Read(path)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
	}
	for length := range sample {
		_, err := decode(bytes.NewReader(sample[:length]), int64(length))
		require.Error(t, err)
	}
}
