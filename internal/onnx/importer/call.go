package importer

import (
	"fmt"
	"math"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
)

// call is one node of the model while it is converted. It notes which inputs and attributes the conversion
// reads. One that is left unread might change the result, so the node is then refused.
type call struct {
	*scope
	op         string
	inputs     []*value
	outputs    []string
	attributes []format.Attribute
	read       map[any]bool // the positions of inputs, and the names of attributes
	pins       []pin
}

func (s *scope) newCall(n *format.Node) *call {
	c := &call{scope: s, op: n.Op, outputs: n.Outputs, attributes: s.attributesOf(n), read: map[any]bool{}}
	for _, name := range n.Inputs {
		c.inputs = append(c.inputs, s.lookUp(name))
	}
	return c
}

// convert applies the operator's entry in the table.
func (c *call) convert() []*value {
	results := operators[c.op](c)
	c.ignore("consumed_inputs") // The oldest opsets have this hint about memory.
	for i, input := range c.inputs {
		if input != nil && !c.read[i] {
			c.refuse("input %d", i)
		}
	}
	for _, a := range c.attributes {
		if !c.read[a.Name] {
			c.refuse("attribute %s", a.Name)
		}
	}
	return results
}

// results wraps the nodes that a conversion gives. A nil one is an output that it does not compute.
func (c *call) results(outputs ...node) []*value {
	results := make([]*value, len(outputs))
	for i, y := range outputs {
		if y == nil {
			continue
		}
		for _, p := range c.pins {
			y = requireEqual(y, p.got, ints(y, p.want...), c.op+": "+p.what+": got %v, but it was imported with %v")
		}
		// An operator that changes nothing, such as a cast to the same type, must not hide a pattern.
		if same := slices.IndexFunc(c.inputs, func(v *value) bool { return v != nil && v.node == y }); same >= 0 {
			results[i] = c.inputs[same]
		} else {
			results[i] = &value{node: y, producer: c}
		}
	}
	return results
}

// refuse ends the import because the operator is not supported with some feature.
func (c *call) refuse(format string, args ...any) {
	refuse(c.op + " with " + fmt.Sprintf(format, args...))
}

// ignore marks inputs, by position, and attributes, by name, as having no effect on the result.
func (c *call) ignore(keys ...any) {
	for _, key := range keys {
		c.read[key] = true
	}
}

// wants reports whether the model names an optional output.
func (c *call) wants(output int) bool { return output < len(c.outputs) && c.outputs[output] != "" }

// value is an input, or nil if that is left out.
func (c *call) value(i int) *value {
	c.read[i] = true
	if i >= len(c.inputs) {
		return nil
	}
	return c.inputs[i]
}

func (c *call) required(i int) *value {
	require(c.value(i) != nil, "input %d is missing", i)
	return c.inputs[i]
}

// in is the node of an input.
func (c *call) in(i int) node { return c.nodeOf(c.required(i)) }

// optional is the node of an input, or nil.
func (c *call) optional(i int) node {
	if c.value(i) == nil {
		return nil
	}
	return c.in(i)
}

// all lists the nodes of every input, of which there must be one.
func (c *call) all() []node {
	list := []node{c.in(0)}
	for i := 1; i < len(c.inputs); i++ {
		list = append(list, c.in(i))
	}
	return list
}

// settingNode is like optional, for an input that is a setting. If that is an initialiser, it does not become a parameter.
func (c *call) settingNode(i int) node {
	if v := c.value(i); v != nil && v.stored != nil {
		return must(c.g.Materialise(graph.Constant(c.load(v.stored))))[0]
	}
	return c.optional(i)
}

func (c *call) requiredSetting(i int) node {
	c.required(i)
	return c.settingNode(i)
}

// constantInts returns an input's integers, if it has the same ones in every run.
func (c *call) constantInts(i int) (_ []int, ok bool) {
	elements, ok := c.setting(c.required(i))
	return toInts(elements), ok
}

// pinnedInts returns an input's integers. If they can differ between runs, it pins them.
func (c *call) pinnedInts(i int, what string) []int {
	if list, ok := c.constantInts(i); ok {
		return list
	}
	return c.pin(cast(c.in(i), ir.Int64), what)
}

// listed returns integers that older opsets give in an attribute and newer ones in an input, or nil.
func (c *call) listed(name string, input int) []int {
	if c.value(input) != nil {
		return c.pinnedInts(input, "the "+name)
	}
	return c.ints(name)
}

// pin is a list of integers on which the structure of a conversion depends.
type pin struct {
	what string
	got  node
	want []int
}

// pin returns the integers that a node holds now, and makes any run fail in which it holds others.
func (c *call) pin(x node, what string) []int {
	want := toInts(builtValue(x))
	if len(want) > 0 && c.dependenceOf(x) != onNothing {
		c.pins = append(c.pins, pin{what, x, want})
	}
	return want
}

// pinnedLength is the length of an axis, which no run can then change.
func (c *call) pinnedLength(x node, axis int) int {
	return c.pin(lengthOf(x, axis), fmt.Sprint("the length of axis ", axis))[0]
}

// largest bounds the integers that are read. It is beyond every length, and sums of such integers do not overflow.
const largest = 1 << 40

func toInts[T int64 | float64](numbers []T) []int {
	list := make([]int, len(numbers))
	for i, n := range numbers {
		require(!math.IsNaN(float64(n)), "NaN is no integer")
		list[i] = int(max(min(n, largest), -largest))
	}
	return list
}
