// Package onnxkit holds what the tests of ONNX share. They need the conda environment that .ci/npu
// installs, and find it from the library's path in EDDY_ONNXRUNTIME.
package onnxkit

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Runtime loads ONNX Runtime, or skips the test.
func Runtime(t testing.TB) *ort.Runtime {
	t.Helper()
	r, err := ort.Load("")
	testkit.Need(t, err)
	return r
}

// Installed is the path of a file in the environment. Without it the test is skipped.
func Installed(t testing.TB, name string) string {
	t.Helper()
	library := os.Getenv(ort.LibraryVariable)
	if library == "" {
		testkit.Need(t, fmt.Errorf("%s is not set: .ci/npu runs this test", ort.LibraryVariable))
	}
	path := filepath.Join(filepath.Dir(library), "..", name)
	_, err := os.Stat(path)
	testkit.Need(t, err)
	return path
}

// CompileC runs the C compiler with onnxruntime_c_api.h in reach.
func CompileC(t testing.TB, args ...string) {
	t.Helper()
	include := Installed(t, "include/onnxruntime/core/session")
	compiler, err := exec.LookPath("cc")
	testkit.Need(t, err)
	output, err := exec.Command(compiler, append([]string{"-Wall", "-Werror", "-I", include}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// Run computes one output of a model, which must have the type of like.
func Run(t require.TestingT, s *ort.Session, inputs map[string]gorgonia.Value, output string, like gorgonia.Value) []float64 {
	read := func(v gorgonia.Value) ir.Tensor {
		tensor, _, err := values.Read(v)
		require.NoError(t, err)
		return tensor
	}
	in, result := ort.Tensors{}, ir.NewTensor(read(like).Type)
	for name, v := range inputs {
		in[name] = read(v)
	}
	require.NoError(t, s.Run(in, ort.Tensors{output: result}))
	return result.Values()
}

//go:embed check.py
var checker string

// Check holds ONNX files to ONNX's own checker, with strict inference of shapes, and returns the operators of each.
func Check(t testing.TB, files ...[]byte) (operators [][]string) {
	t.Helper()
	python, dir, args := Installed(t, "bin/python"), t.TempDir(), []string{"-I", "-c", checker}
	for i, file := range files {
		args = append(args, filepath.Join(dir, fmt.Sprint(i, ".onnx")))
		require.NoError(t, os.WriteFile(args[len(args)-1], file, 0o600))
	}
	output, err := exec.Command(python, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	for line := range strings.Lines(string(output)) {
		operators = append(operators, strings.Fields(line))
	}
	require.Len(t, operators, len(files))
	return operators
}
