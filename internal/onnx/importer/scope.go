package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/internal/onnx/format"
)

// scope holds the values of a graph, of a branch or of one call of a function.
type scope struct {
	*importer
	opset     int
	values    map[string]*value
	outer     *scope             // around a branch
	arguments []format.Attribute // of the function that is being called
	missing   map[string]string  // the outputs that their operators do not compute, as features to refuse
}

func (im *importer) newScope(opset int, arguments []format.Attribute) *scope {
	return &scope{importer: im, opset: opset, arguments: arguments, values: map[string]*value{}, missing: map[string]string{}}
}

func (s *scope) declare(initialisers []format.Tensor) {
	for i, t := range initialisers {
		s.values[t.Name] = initialiser(&initialisers[i])
	}
}

// lookUp returns a value, which is nil for an optional input that is left out.
func (s *scope) lookUp(name string) *value {
	for inner := s; inner != nil; inner = inner.outer {
		if feature, isMissing := inner.missing[name]; isMissing {
			refuse(feature)
		}
		if v, found := inner.values[name]; found {
			return v
		}
	}
	require(name == "", "nothing computes %q", name)
	return nil
}

func (s *scope) run(list []*format.Node) {
	for _, n := range list {
		err := try(func() { s.runNode(n) })
		if _, isRefused := errors.AsType[*UnsupportedError](err); err != nil && !isRefused {
			err = fmt.Errorf("%s %q: %w", n.Op, cmp.Or(n.Name, cmp.Or(n.Outputs...)), err)
		}
		check(err)
	}
}

func (s *scope) runNode(n *format.Node) {
	c := s.newCall(n)
	var results []*value
	if f := s.functionOf(n); f != nil {
		results = c.callFunction(f)
	} else {
		results = c.convert()
	}
	for i, name := range n.Outputs {
		switch {
		case name == "" || s.values[name] != nil: // The caller has given a node in its place.
		case i < len(results) && results[i] != nil:
			s.values[name] = results[i]
		default:
			s.missing[name] = fmt.Sprintf("%s with output %d", n.Op, i)
		}
	}
}

// attributesOf gives a node's attributes, with those that refer to the function's arguments filled in.
func (s *scope) attributesOf(n *format.Node) (all []format.Attribute) {
	for _, a := range n.Attributes {
		if a.Reference != "" {
			i := slices.IndexFunc(s.arguments, func(argument format.Attribute) bool { return argument.Name == a.Reference })
			if i < 0 {
				continue
			}
			name := a.Name
			a = s.arguments[i]
			a.Name = name
			if a.Graph != nil {
				refuse("functions that take a graph")
			}
		}
		all = append(all, a)
	}
	return all
}

// results runs the nodes on which some values depend, and returns those values.
func (s *scope) results(all []format.Node, outputs []string) []*value {
	list, _ := sorted(all, outputs, nil)
	s.run(list)
	results := make([]*value, len(outputs))
	for i, name := range outputs {
		results[i] = s.lookUp(name)
	}
	return results
}

func (c *call) callFunction(f *format.Function) []*value {
	require(len(c.inputs) <= len(f.Inputs), "the function takes %d inputs, not %d", len(f.Inputs), len(c.inputs))
	inner := c.newScope(opsetOf(f.Opsets, c.opset), slices.Concat(c.attributes, f.Defaults))
	for i, name := range f.Inputs {
		inner.values[name] = c.value(i)
	}
	return inner.results(f.Nodes, f.Outputs)
}

// branch builds the graph in an attribute, which can read the values around it.
func (c *call) branch(name string) []node {
	a := c.attribute(name, format.GraphKind)
	require(a != nil && a.Graph != nil, "it has no %s", name)
	inner := c.newScope(c.opset, c.arguments)
	inner.outer = c.scope
	inner.declare(a.Graph.Initialisers)
	for _, v := range inner.values { // A branch's names need not be unique, so its initialisers are constants.
		v.role = asConstant
	}
	var outputs []node
	for _, v := range inner.results(a.Graph.Nodes, names(a.Graph.Outputs)) {
		require(v != nil, "an output of %s has no name", name)
		outputs = append(outputs, c.nodeOf(v))
	}
	return outputs
}
