package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/eddy/eddy/internal/onnx/format"
)

// Limits on a model, with its functions expanded.
const (
	maxNodes   = 1 << 20
	maxNesting = 64 // of functions and branches
)

// program is the part of a model that the outputs need, once it is known to hold only operators of the table.
type program struct {
	model     *format.Model
	options   Options
	opset     int
	nodes     []*format.Node
	inputs    []format.ValueInfo
	functions map[functionName]*format.Function
}

type functionName struct{ domain, name, overload string }

// prepare checks all that needs no shapes, and refuses everything unsupported that it finds at once.
func prepare(m *format.Model, o Options) *program {
	p := &program{model: m, options: o, opset: opsetOf(m.Opsets, 0), functions: map[functionName]*format.Function{}}
	for i, f := range m.Functions {
		p.functions[functionName{f.Domain, f.Name, f.Overload}] = &m.Functions[i]
	}
	s := survey{program: p, unsupported: map[string]bool{}, sizes: map[*format.Function]int{}}
	if len(m.Graph.SparseInitialisers) > 0 {
		s.unsupported["sparse initialisers"] = true
	} else {
		checkNames(m.Graph, o)
	}
	require(len(o.Outputs) > 0, "the model has no output")
	var used map[string]bool
	p.nodes, used = sorted(m.Graph.Nodes, o.Outputs, slices.Collect(maps.Keys(o.Inputs)))
	s.addInputs(used)
	s.addNodes(p.nodes, p.opset, 0)
	if len(s.unsupported) > 0 {
		refuse(slices.Sorted(maps.Keys(s.unsupported))...)
	}
	return p
}

// isStandard reports whether a domain is ONNX's own.
func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

// opsetOf is the version of ONNX's own operators among some that are listed.
func opsetOf(opsets []format.Opset, otherwise int) int {
	if i := slices.IndexFunc(opsets, func(o format.Opset) bool { return isStandard(o.Domain) }); i >= 0 {
		return int(opsets[i].Version)
	}
	return otherwise
}

// functionOf is the model's own function that a node calls, or nil.
func (p *program) functionOf(n *format.Node) *format.Function {
	if isStandard(n.Domain) && operators[n.Op] != nil {
		return nil
	}
	return p.functions[functionName{n.Domain, n.Op, n.Overload}]
}

// survey collects what is unsupported.
type survey struct {
	*program
	unsupported map[string]bool
	sizes       map[*format.Function]int // how many nodes each expands to
}

// addInputs lists the inputs that the model is fed. An input that has an initialiser is an initialiser.
func (s survey) addInputs(used map[string]bool) {
	stored := map[string]bool{}
	for _, t := range s.model.Graph.Initialisers {
		stored[t.Name] = true
		if _, ok := t.Element.HeldAs(); !ok && used[t.Name] && s.options.Inputs[t.Name] == nil {
			s.unsupported[fmt.Sprintf("initialisers of %v", t.Element)] = true
		}
	}
	isWhole := slices.Equal(s.options.Outputs, names(s.model.Graph.Outputs))
	for _, input := range s.model.Graph.Inputs {
		if stored[input.Name] || !isWhole && !used[input.Name] {
			continue
		}
		s.inputs = append(s.inputs, input)
		if t := input.Type.Tensor; t == nil {
			s.unsupported["inputs that are sequences, maps or optional"] = true
		} else if _, ok := t.Element.DType(); !ok {
			s.unsupported[fmt.Sprintf("inputs of %v", t.Element)] = true
		}
	}
}

// addNodes surveys some nodes with their branches and functions, and returns how many nodes those expand to.
func (s survey) addNodes(list []*format.Node, opset, depth int) (size int) {
	require(depth <= maxNesting, "its functions call themselves, or they and its branches nest more than %d deep", maxNesting)
	for _, n := range list {
		size++
		switch f := s.functionOf(n); {
		case f != nil:
			if s.sizes[f] == 0 {
				body, _ := sorted(f.Nodes, f.Outputs, nil)
				unused := len(f.Nodes) - len(body) // Each call looks through those too.
				s.sizes[f] = 1 + unused + s.addNodes(body, opsetOf(f.Opsets, opset), depth+1)
			}
			size += s.sizes[f]
		case !isStandard(n.Domain):
			s.unsupported[n.Domain+"."+n.Op] = true
		case operators[n.Op] == nil:
			s.unsupported[n.Op] = true
		case opset < 1 || opset > NewestOpset:
			s.unsupported[fmt.Sprintf("opset %d (the newest known is %d)", opset, NewestOpset)] = true
		}
		for _, a := range n.Attributes {
			if a.Graph != nil {
				body, _ := sorted(a.Graph.Nodes, names(a.Graph.Outputs), nil)
				size += s.addNodes(body, opset, depth+1)
			}
		}
		require(size <= maxNodes, "it has more than %d nodes", maxNodes)
	}
	return size
}

// sorted lists the nodes on which some values depend, each after those that it reads, and all
// the names that they read. It does not look behind the values that are given. A cycle is an error.
func sorted(all []format.Node, wanted, given []string) (list []*format.Node, used map[string]bool) {
	require(len(all) <= maxNodes, "it has more than %d nodes", maxNodes)
	producers := map[string]*format.Node{}
	for i, n := range all {
		for _, name := range n.Outputs {
			require(producers[name] == nil || name == "", "two nodes compute %q", name)
			producers[name] = &all[i]
		}
	}
	for _, name := range append(given, "") {
		delete(producers, name)
	}
	used = map[string]bool{}
	isListed := map[*format.Node]bool{} // false while the node's inputs are being listed
	var visit func(name string)
	visit = func(name string) {
		used[name] = true
		n := producers[name]
		if listed, begun := isListed[n]; n == nil || begun {
			require(n == nil || listed, "it has a cycle: %q depends on itself", name)
			return
		}
		isListed[n] = false
		for _, input := range reads(n) {
			visit(input)
		}
		isListed[n] = true
		list = append(list, n)
	}
	for _, name := range wanted {
		visit(name)
	}
	return list, used
}

// reads lists a node's inputs, and the names that its branches take from outside.
func reads(n *format.Node) []string {
	all := slices.Clip(n.Inputs)
	for _, a := range n.Attributes {
		if a.Graph == nil {
			continue
		}
		inner, own := names(a.Graph.Outputs), map[string]bool{}
		for i, n := range a.Graph.Nodes {
			inner = append(inner, reads(&a.Graph.Nodes[i])...)
			for _, name := range n.Outputs {
				own[name] = true
			}
		}
		all = append(all, slices.DeleteFunc(inner, func(name string) bool { return own[name] })...)
	}
	return all
}
