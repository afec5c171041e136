package onnx_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/onnx"
)

// maker makes the leaves of one case, and remembers its inputs.
type maker struct {
	*graph.Graph
	inputs []*graph.Node
}

func newMaker() *maker { return &maker{Graph: graph.New()} }

func (m *maker) fed(value tensor.Tensor) *graph.Node {
	m.inputs = append(m.inputs, m.InputOf(fmt.Sprint("x", len(m.inputs)), value))
	return m.inputs[len(m.inputs)-1]
}

func (m *maker) input(shape ...int) *graph.Node { return m.fed(noise(len(m.inputs), shape...)) }

func (m *maker) weight(shape ...int) *graph.Node {
	return m.Param(m.FreshName("w"), graph.Normal(1), tensor.Float32, shape...)
}

func (m *maker) ints(values ...int32) *graph.Node {
	return m.Const(testkit.Tensor(values, len(values)))
}

func noise(seed int, shape ...int) *tensor.Dense {
	return testkit.Random[float32](uint64(seed), shape...)
}

func two(a, b int) [2]int { return [2]int{a, b} }

// exported is a model in ONNX Runtime, beside the graph that it was made from.
type exported struct {
	*onnx.Model
	*maker
	y       *graph.Node
	session *ort.Session
}

func (m *maker) export(t require.TestingT, r *ort.Runtime, y *graph.Node, o onnx.Options) exported {
	model, err := onnx.Export(m.inputs, onnx.Outputs{"y": y}, o)
	require.NoError(t, err)
	session, err := r.NewSession(model.File, ort.Provider{})
	require.NoError(t, err)
	return exported{model, m, y, session}
}

// agrees compares the two on values for the first few inputs. It reports false if eddy refuses those.
func (e exported) agrees(t require.TestingT, tolerance float64, values ...gorgonia.Value) bool {
	feed, named := exec.Feed{}, map[string]gorgonia.Value{}
	for i, input := range e.inputs {
		feed[input] = input.Value()
		if i < len(values) {
			feed[input] = values[i]
		}
		named[input.Name()] = feed[input]
	}
	want, err := exec.Eval(e.y, feed)
	if err == nil {
		testkit.Close(t, testkit.Values(t, want), onnxkit.Run(t, e.session, named, "y", want), tolerance, e.inputs[0].Shape(), feed[e.inputs[0]].Shape())
	}
	return err == nil
}

// checked gathers models for ONNX's own checker, which sees them all when the test ends.
func checked(t *testing.T) func(exported) exported {
	onnxkit.Installed(t, "bin/python")
	var files [][]byte
	t.Cleanup(func() { onnxkit.Check(t, files...) })
	return func(e exported) exported {
		files = append(files, e.File)
		return e
	}
}
