// Package importer turns an ONNX model into nodes. table.go lists the operators, each of which is a few calls of package nodes.
//
// A graph is built at example shapes, but must serve any others. So a conversion takes lengths from [lengthOf], which
// follows what is fed. Where it can only be built for one length or one axis, it pins that with [call.pin], and a run with another fails.
package importer

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
)

// NewestOpset is the last version of ONNX's operators that is known here.
const NewestOpset = 27

// Options says how a model joins a graph. Package onnx describes the fields.
type Options struct {
	Inputs   map[string]*graph.Node
	Outputs  []string
	Prefix   string
	AnyShape bool
	Folder   fs.FS // holds the external data, and may be nil
}

// Result is a model's nodes.
type Result struct {
	Inputs, Outputs []string
	Values          map[string]*graph.Node // inputs, initialisers, inner values and outputs
}

// Import adds a model's nodes to a graph.
func Import(g *graph.Graph, m *format.Model, o Options) (_ *Result, err error) {
	defer catch(&err)
	check(g.Err())
	files := &externalFiles{folder: o.Folder, opened: map[string]fs.File{}}
	defer files.close()
	if o.Outputs == nil {
		o.Outputs = names(m.Graph.Outputs)
	}
	p := prepare(m, o)
	example := examples[0]
	if len(o.Inputs) == 0 && slices.ContainsFunc(p.inputs, hasFreeAxis) {
		example = p.findExample(files)
	}
	return newImporter(g, p, files).build(example), nil
}

// importer is the state of one import.
type importer struct {
	*program
	g           *graph.Graph
	files       *externalFiles
	isTrial     bool // the graph only tests example shapes, so its parameters need no values
	dependences map[*graph.Expr]dependence
}

func newImporter(g *graph.Graph, p *program, files *externalFiles) *importer {
	return &importer{program: p, g: g, files: files, dependences: map[*graph.Expr]dependence{}}
}

func (im *importer) build(e example) *Result {
	s := im.newScope(im.opset, nil)
	s.declare(im.model.Graph.Initialisers)
	for name, n := range im.options.Inputs {
		check(im.g.Expr(n).Err)
		s.values[name] = &value{node: n}
	}
	result := &Result{Inputs: names(im.inputs), Outputs: im.options.Outputs, Values: map[string]*graph.Node{}}
	im.addInputs(e, result.Values, s)
	s.run(im.nodes)
	for _, name := range result.Outputs {
		im.nodeOf(s.lookUp(name))
	}
	for name, v := range s.values {
		if v.node != nil && result.Values[name] == nil {
			result.Values[name] = v.node
		}
	}
	return result
}

func names(values []format.ValueInfo) []string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = v.Name
	}
	return list
}

// checkNames fails if the options name a value that the model lacks.
func checkNames(g *format.Graph, o Options) {
	defined := map[string]bool{}
	for _, input := range g.Inputs {
		defined[input.Name] = true
	}
	for _, t := range g.Initialisers {
		defined[t.Name] = true
	}
	for _, n := range g.Nodes {
		for _, name := range n.Outputs {
			defined[name] = true
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(o.Inputs)), o.Outputs) {
		if !defined[name] || name == "" {
			check(fmt.Errorf("the model has no value %q; its inputs are %q and its outputs %q", name, names(g.Inputs), names(g.Outputs)))
		}
	}
}
