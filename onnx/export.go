// Package onnx imports ONNX models as graphs, to run and to train, and exports forward graphs for ONNX Runtime,
// TensorRT and other vendors' compilers. It needs only Go. docs/onnx.md describes the import, and docs/npu.md the export.
package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/onnx/converter"
	"github.com/eddy/eddy/onnx/convert"
)

// Outputs names the nodes that a model computes. The model lists them in the order of their names.
type Outputs map[string]*graph.Node

// Options says what a model is for.
type Options struct {
	// Target holds the model to a table in [convert.Tables], such as "tensorrt" or "bm". The default is all of ONNX.
	Target string
	// Fixed gives every input the shape that it was built with.
	Fixed bool
	// Finite promises that no tensor will hold a NaN or an infinity. Max pools and int8 then need no operators that carry those.
	Finite bool
}

// Model is an exported graph.
type Model struct {
	File   []byte // what an .onnx file holds
	Inputs []Input
}

// Input is one of a model's inputs.
type Input struct {
	Name  string
	Shape []int // -1 where any length will do
}

// String writes a free length as "?".
func (i Input) String() string {
	return i.Name + " " + strings.ReplaceAll(fmt.Sprint(i.Shape), "-1", "?")
}

// Export converts the graph from the inputs to the outputs, in evaluation mode. Parameters and all other
// leaves become constants, with the values that they have now. Each axis of an input is free unless the
// graph holds for one length only; [Model.Inputs] and the file say which are.
func Export(inputs []*graph.Node, outputs Outputs, o Options) (*Model, error) {
	model, err := export(inputs, outputs, o)
	if err != nil {
		return nil, fmt.Errorf("export to ONNX: %w", err)
	}
	return model, nil
}

func export(inputs []*graph.Node, outputs Outputs, o Options) (_ *Model, err error) {
	if len(outputs) == 0 {
		return nil, errors.New("there is no output")
	}
	var table convert.Table
	if o.Target != "" {
		if table, err = convert.Named(o.Target); err != nil {
			return nil, err
		}
	}
	names, all := slices.Sorted(maps.Keys(outputs)), slices.Clone(inputs)
	for _, name := range names {
		all = append(all, outputs[name])
	}
	g, err := graph.Of(all...)
	if err != nil {
		return nil, err
	}
	exprs, err := g.Exprs(all...)
	if err != nil {
		return nil, err
	}
	store := mirror.Of(g.ExprGraph)
	store.RLock()
	defer store.RUnlock()
	exprs = graph.Decomposed(exprs...)
	s := signature{inputs: exprs[:len(inputs)], outputs: exprs[len(inputs):], names: names, free: !o.Fixed && !table.FixedShapes}
	if s.lowered, err = lower(g, exprs, s.inputs); err != nil {
		return nil, err
	}
	for fixed := map[converter.Axis]bool{}; ; {
		before := len(fixed)
		in, out, err := s.convert(&converter.Converter{Table: table, Finite: o.Finite, Fixed: fixed})
		switch {
		case len(fixed) > before:
		case err != nil:
			return nil, err
		default:
			return encode(in, out)
		}
	}
}

func encode(inputs, outputs []converter.Port) (m *Model, err error) {
	m = new(Model)
	for _, port := range inputs {
		m.Inputs = append(m.Inputs, Input{port.Name, port.Lengths()})
	}
	m.File, err = converter.Encode(inputs, outputs)
	return m, err
}
