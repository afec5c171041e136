package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/internal/onnx/importer"
)

// ImportOptions says how a model joins a graph. The zero value imports all of it, with new inputs.
type ImportOptions struct {
	// Inputs gives nodes of the graph that take the place of the model's inputs, or of any other of its values.
	// Their shapes are the examples at which free axes are built. An input that gives a shape, an axis, a pad
	// or a scale must be here, with a value: see [graph.Graph.InputOf].
	Inputs map[string]*graph.Node
	// Outputs names the values to compute, which may be inner ones. What they do not need is left out, and need not be supported.
	Outputs []string
	// Prefix goes before the name of each new input and parameter, so that one graph can hold several models.
	Prefix string
	// AnyShape lets inputs have other lengths than the model fixes. That is right only if none of its constants assumes them.
	AnyShape bool
}

// Imported is a model's nodes, under the names that its file gives them.
type Imported struct {
	Inputs, Outputs         map[string]*graph.Node
	InputNames, OutputNames []string // in the model's order

	values map[string]*graph.Node
}

// Value returns any input, initialiser, inner value or output that the imported outputs are computed from.
func (m *Imported) Value(name string) (*graph.Node, error) {
	if n := m.values[name]; n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("the imported model has no value %q", name)
}

// Names lists, in order, all that [Imported.Value] knows.
func (m *Imported) Names() []string { return slices.Sorted(maps.Keys(m.values)) }

// UnsupportedError lists, in its field Features, the operators and types that a model needs and eddy lacks.
type UnsupportedError = importer.UnsupportedError

// Import adds the model in an .onnx file to a graph, as ordinary nodes that can be run, trained and exported.
// Its initialisers become parameters, and its running statistics state. External data must lie within the file's folder.
// After an error the graph may hold part of the model. docs/onnx.md says what is supported.
func Import(g *graph.Graph, path string, o ImportOptions) (*Imported, error) {
	m, err := importFile(g, path, o)
	if err != nil {
		return nil, fmt.Errorf("import %s: %w", path, err)
	}
	return m, nil
}

// ImportBytes is [Import] for a file's contents, such as an embedded one. The model can have no external data.
func ImportBytes(g *graph.Graph, file []byte, o ImportOptions) (*Imported, error) {
	m, err := importFrom(g, bytes.NewReader(file), int64(len(file)), nil, o)
	if err != nil {
		return nil, fmt.Errorf("import from ONNX: %w", err)
	}
	return m, nil
}

func importFile(g *graph.Graph, path string, o ImportOptions) (*Imported, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	folder, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	return importFrom(g, file, info.Size(), folder.FS(), o)
}

func importFrom(g *graph.Graph, file io.ReaderAt, size int64, folder fs.FS, o ImportOptions) (*Imported, error) {
	model, err := format.Decode(file, size)
	if err != nil {
		return nil, err
	}
	r, err := importer.Import(g, model, importer.Options{Inputs: o.Inputs, Outputs: o.Outputs, Prefix: o.Prefix, AnyShape: o.AnyShape, Folder: folder})
	if err != nil {
		return nil, err
	}
	named := func(names []string) map[string]*graph.Node {
		found := map[string]*graph.Node{}
		for _, name := range names {
			found[name] = r.Values[name]
		}
		return found
	}
	return &Imported{named(r.Inputs), named(r.Outputs), r.Inputs, r.Outputs, r.Values}, nil
}
