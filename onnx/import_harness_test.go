package onnx_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx"
)

// step makes a node from a line such as "y = Add a b". Attributes are pairs of a name and a value.
func step(line string, attributes ...any) format.Node {
	outputs, call, _ := strings.Cut(line, "=")
	n := format.Node{Outputs: strings.Fields(outputs), Op: strings.Fields(call)[0], Inputs: strings.Fields(call)[1:]}
	if domain, op, isOwn := strings.Cut(n.Op, "."); isOwn {
		n.Domain, n.Op = domain, op
	}
	for i, name := range n.Inputs {
		n.Inputs[i] = strings.TrimPrefix(name, "_") // An underscore stands for an input that is left out.
	}
	for i := 0; i < len(attributes); i += 2 {
		a := format.Attribute{Name: attributes[i].(string)}
		switch v := attributes[i+1].(type) {
		case int:
			a.Kind, a.Int = format.IntKind, new(int64(v))
		case float64:
			a.Kind, a.Float = format.FloatKind, new(float32(v))
		case string:
			a.Kind, a.Text = format.TextKind, &v
		case []int:
			a.Kind, a.Ints = format.IntsKind, format.Int64s(v)
		case *format.Graph:
			a.Kind, a.Graph = format.GraphKind, v
		case reference:
			a.Reference = string(v)
		}
		n.Attributes = append(n.Attributes, a)
	}
	return n
}

// reference names an attribute of the function that a node is in.
type reference string

// declared is an input. A length of -1 is free.
func declared(name string, element format.Element, shape ...int) format.ValueInfo {
	axes := make([]format.Axis, len(shape))
	for i, n := range shape {
		if n >= 0 {
			axes[i].Length = new(int64(n))
		}
	}
	return format.ValueInfo{Name: name, Type: format.Type{Tensor: &format.TensorType{Element: element, Shape: &format.Shape{Axes: axes}}}}
}

func storedFloats(name string, elements []float32, shape ...int) format.Tensor {
	t := format.NewTensor(format.Float32, shape, ir.Reinterpret[byte](elements))
	t.Name = name
	return t
}

func storedInts(name string, elements ...int) format.Tensor {
	return format.Tensor{Name: name, Element: format.Int64, Shape: []int64{int64(len(elements))}, Int64s: format.Int64s(elements)}
}

// modelOf makes a model with the output y from nodes, inputs, initialisers and functions.
func modelOf(parts ...any) *format.Model {
	g := &format.Graph{Outputs: []format.ValueInfo{{Name: "y"}}}
	m := &format.Model{IRVersion: 10, Graph: g, Opsets: []format.Opset{{Version: 21}}}
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			g.Nodes = append(g.Nodes, step(part))
		case format.Node:
			g.Nodes = append(g.Nodes, part)
		case format.ValueInfo:
			g.Inputs = append(g.Inputs, part)
		case format.Tensor:
			g.Initialisers = append(g.Initialisers, part)
		case format.Function:
			m.Functions = append(m.Functions, part)
		}
	}
	return m
}

func fileOf(t testing.TB, parts ...any) []byte {
	file, err := format.Encode(modelOf(parts...))
	require.NoError(t, err)
	return file
}

func importParts(t testing.TB, g *graph.Graph, o onnx.ImportOptions, parts ...any) *onnx.Imported {
	m, err := onnx.ImportBytes(g, fileOf(t, parts...), o)
	require.NoError(t, err)
	return m
}

func importError(t testing.TB, parts ...any) error {
	_, err := onnx.ImportBytes(graph.New(), fileOf(t, parts...), onnx.ImportOptions{})
	return err
}

func evaluated(t testing.TB, n *graph.Node, feed exec.Feed) []float64 {
	value, err := exec.Eval(n, feed)
	require.NoError(t, err)
	return testkit.Values(t, value)
}
