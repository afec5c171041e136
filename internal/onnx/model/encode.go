package model

import (
	"cmp"
	"fmt"

	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
)

// Port is an input or an output of a graph.
type Port struct {
	Name    string
	Value   *Value
	Type    ir.Type
	Symbols []string // for each axis, the name of its length if that is free
}

const (
	irVersion   = 8
	sharedBytes = 1 << 16 // equal constants are stored once, up to this size
)

// encoder writes each value once, and equal values as one.
type encoder struct {
	graph format.Graph
	opset int64
	names map[*Value]string
	taken map[string]bool
	equal map[string]string // a value's definition → its name
}

// Encode returns the file of a model that computes the outputs. Its opset is 15, the last that
// Ascend's compiler takes, unless an operator needs 16.
func Encode(inputs, outputs []Port) ([]byte, error) {
	e := encoder{format.Graph{Name: "eddy"}, 15, map[*Value]string{}, map[string]bool{"": true}, map[string]string{}}
	for i, ports := range [][]Port{inputs, outputs} {
		for _, port := range ports {
			if e.taken[port.Name] {
				return nil, fmt.Errorf("each input and output needs a name of its own, which %q is not", port.Name)
			}
			e.taken[port.Name] = true
			if i == 0 {
				e.names[port.Value] = port.Name
				e.graph.Inputs = append(e.graph.Inputs, port.message())
			}
		}
	}
	seen := map[*Value]bool{}
	for _, port := range outputs {
		result := port.Value
		if result.Op == "" || seen[result] {
			result = result.Do("Identity")
		}
		e.names[result] = port.Name
		result.Walk(seen, e.write)
		e.graph.Outputs = append(e.graph.Outputs, port.message())
	}
	return format.Encode(&format.Model{IRVersion: irVersion, Producer: "eddy", Graph: &e.graph, Opsets: []format.Opset{{Version: e.opset}}})
}

func (e *encoder) write(v *Value) {
	if c := v.constant; c != nil {
		definition := fmt.Sprintf("%p", v)
		if v.Name == "" && len(c.data) <= sharedBytes {
			definition = fmt.Sprint(c.element, c.shape) + string(c.data)
		}
		if e.define(v, definition) {
			e.graph.Initialisers = append(e.graph.Initialisers, c.message(e.names[v]))
		}
		return
	}
	inputs := make([]string, len(v.Inputs))
	for i, input := range v.Inputs {
		inputs[i] = e.names[input]
	}
	if v.Op == "GridSample" || v.Op == "ScatterElements" { // ScatterElements can add only from opset 16 on.
		e.opset = 16
	}
	if v.Op != "" && e.define(v, fmt.Sprintf("%s%q%v", v.Op, inputs, v.attributes)) {
		e.graph.Nodes = append(e.graph.Nodes, v.message(inputs, e.names[v]))
	}
}

// define names a value, and reports whether it is yet to be written. An output has its name already.
func (e *encoder) define(v *Value, definition string) bool {
	if e.names[v] == "" {
		if earlier := e.equal[definition]; earlier != "" {
			e.names[v] = earlier
			return false
		}
		name := v.Name
		for i := len(e.taken); e.taken[name]; i++ {
			name = fmt.Sprint(cmp.Or(v.Name, v.Op, "constant"), "_", i)
		}
		e.names[v] = name
		e.taken[name] = true
	}
	e.equal[definition] = e.names[v]
	return true
}
