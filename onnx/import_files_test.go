package onnx_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx"
)

func TestOneErrorListsAllThatIsUnsupported(t *testing.T) {
	parts := []any{
		declared("x", format.Float32, 2), declared("words", format.String, 2), "free = Relu x", "a = NonZero free", "b = Unique x", "c = vendor.Special words",
		step("d = Loop", "body", modelOf("y = SequenceEmpty").Graph), "y = Sum a b c d",
	}
	g := graph.New()
	_, err := onnx.ImportBytes(g, fileOf(t, parts...), onnx.ImportOptions{})
	refusal, ok := errors.AsType[*onnx.UnsupportedError](err)
	require.True(t, ok, err)
	require.Equal(t, []string{"Loop", "NonZero", "SequenceEmpty", "Unique", "inputs of string", "vendor.Special"}, refusal.Features)
	require.Empty(t, g.AllNodes())

	m := importParts(t, g, onnx.ImportOptions{Outputs: []string{"free"}}, parts...)
	require.Equal(t, []string{"x"}, m.InputNames)
}

func TestBadModelsAreNamed(t *testing.T) {
	x := declared("x", format.Float32, 2)
	calling := func(name string, lines ...string) format.Function {
		f := format.Function{Domain: "own", Name: name, Inputs: []string{"x"}, Outputs: []string{"y"}}
		for _, line := range lines {
			f.Nodes = append(f.Nodes, step(line))
		}
		return f
	}
	doubling := []any{x, "y = own.F40 x", calling("F0", "y = Neg x")}
	for i := range 40 {
		doubling = append(doubling, calling(fmt.Sprint("F", i+1), fmt.Sprintf("a = own.F%d x", i), fmt.Sprintf("y = own.F%d a", i)))
	}
	nested := modelOf("y = Neg x").Graph
	for range 50 {
		nested = modelOf(step("y = If x", "then_branch", nested)).Graph
	}
	for message, parts := range map[string][]any{
		"it has a cycle":                          {x, "a = Add x y", "y = Neg a"},
		`nothing computes "z"`:                    {x, "y = Add x z"},
		`two nodes compute "y"`:                   {x, "y = Neg x", "y = Abs x"},
		"its functions call themselves":           {x, "y = own.F x", calling("F", "y = own.F x")},
		"more than 1048576 nodes":                 doubling,
		"nest more than 100 deep":                 {x, step("y = If x", "then_branch", nested)},
		"has 4 bytes of data":                     {storedFloats("w", []float32{1}, 1<<20, 1<<18), "y = Neg w"},
		"has a negative length":                   {storedFloats("w", nil, -1), "y = Neg w"},
		`Add "y": add: shapes [2] and [3]`:        {x, declared("z", format.Float32, 3), "y = Add x z"},
		"not supported: Relu with attribute leak": {x, step("y = Relu x", "leak", 0.1)},
		"not supported: Relu with input 1":        {x, "y = Relu x x"},
		"not supported: Relu with output 1":       {x, "a y = Relu x"},
	} {
		require.ErrorContains(t, importError(t, parts...), message)
	}
}

func TestATruncatedFileIsAnError(t *testing.T) {
	file := fileOf(t, classifier()...)
	for length := range len(file) {
		_, err := onnx.ImportBytes(graph.New(), file[:length], onnx.ImportOptions{})
		require.Error(t, err, length)
	}
	huge := filepath.Join(t.TempDir(), "huge.onnx")
	require.NoError(t, os.WriteFile(huge, file, 0o600))
	require.NoError(t, os.Truncate(huge, 1<<31))
	_, err := onnx.Import(graph.New(), huge, onnx.ImportOptions{})
	require.ErrorContains(t, err, "less than 2 GiB")
}

func TestNarrowWeightsAreWidened(t *testing.T) {
	for _, stored := range []format.Tensor{
		format.NewTensor(format.Float16, []int{2}, []byte{0x00, 0x3c, 0x00, 0xc0}),
		format.NewTensor(format.BFloat16, []int{2}, []byte{0x80, 0x3f, 0x00, 0xc0}),
		format.NewTensor(format.Int8, []int{2}, []byte{1, 0xfe}),
		{Element: format.Float16, Shape: []int64{2}, Int32s: []int64{0x3c00, 0xc000}},
		{Element: format.Float64, Shape: []int64{2}, Float64s: []float64{1, -2}},
	} {
		stored.Name = "w"
		m := importParts(t, graph.New(), onnx.ImportOptions{}, stored, "y = Neg w")
		require.Equal(t, []float64{-1, 2}, evaluated(t, m.Outputs["y"], nil), stored.Element)
	}
}

func TestExternalDataStaysInTheModelsFolder(t *testing.T) {
	outer := t.TempDir()
	folder, data := filepath.Join(outer, "model"), ir.Reinterpret[byte]([]float32{9, 1, 2})
	require.NoError(t, os.MkdirAll(filepath.Join(folder, "weights"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "weights", "w.bin"), data, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(outer, "other.bin"), data, 0o600))
	require.NoError(t, os.Symlink("../other.bin", filepath.Join(folder, "link.bin")))
	load := func(location, offset string) (*onnx.Imported, error) {
		path := filepath.Join(folder, "model.onnx")
		w := format.Tensor{
			Name: "w", Element: format.Float32, Shape: []int64{2}, Location: format.ExternalLocation,
			External: []format.Entry{{Key: "location", Value: location}, {Key: "offset", Value: offset}},
		}
		require.NoError(t, os.WriteFile(path, fileOf(t, w, "y = Neg w"), 0o600))
		return onnx.Import(graph.New(), path, onnx.ImportOptions{})
	}
	m, err := load("./weights/w.bin", "4")
	require.NoError(t, err)
	require.Equal(t, []float64{-1, -2}, evaluated(t, m.Outputs["y"], nil))
	for _, c := range [][3]string{
		{"../other.bin", "4", "outside the model's folder"}, {filepath.Join(outer, "other.bin"), "4", "outside the model's folder"},
		{"link.bin", "4", "escapes"}, {"weights", "4", "not a regular file"}, {"weights/w.bin", "8", "not within"}, {"weights/w.bin", "-4", "not within"},
	} {
		_, err := load(c[0], c[1])
		require.ErrorContains(t, err, c[2])
	}
}

// FuzzImport requires that no file slips past the checks into a runtime error. EDDY_ONNX_CASES may name a folder of models to start from.
func FuzzImport(f *testing.F) {
	f.Add(fileOf(f, classifier()...))
	f.Add(fileOf(f, declared("x", format.Float32, 2), declared("c", format.Bool),
		step("y = If c", "then_branch", modelOf("y = Neg x").Graph, "else_branch", modelOf("y = Abs x").Graph)))
	if folder := os.Getenv("EDDY_ONNX_CASES"); folder != "" {
		paths, err := filepath.Glob(filepath.Join(folder, "*.onnx"))
		require.NoError(f, err)
		for _, path := range paths {
			file, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		_, err := onnx.ImportBytes(graph.New(), file, onnx.ImportOptions{})
		require.NotContains(t, fmt.Sprint(err), "it is malformed: runtime error")
	})
}
