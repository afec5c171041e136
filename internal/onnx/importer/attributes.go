package importer

import (
	"slices"

	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// attribute returns an attribute, or nil if the node lacks it. The oldest files do not state its kind.
func (c *call) attribute(name string, kind format.Kind) *format.Attribute {
	c.read[name] = true
	i := slices.IndexFunc(c.attributes, func(a format.Attribute) bool { return a.Name == name })
	if i < 0 {
		return nil
	}
	require(c.attributes[i].Kind == kind || c.attributes[i].Kind == 0, "the attribute %s has the wrong type", name)
	return &c.attributes[i]
}

// has reports whether the node has an attribute.
func (c *call) has(name string) bool {
	return slices.ContainsFunc(c.attributes, func(a format.Attribute) bool { return a.Name == name })
}

// orZero reads a field that a writer may leave out when it is zero.
func orZero[T any](field *T) (value T) {
	if field != nil {
		return *field
	}
	return value
}

func (c *call) int(name string, otherwise int) int {
	if a := c.attribute(name, format.IntKind); a != nil {
		return toInts([]int64{orZero(a.Int)})[0]
	}
	return otherwise
}

func (c *call) flag(name string) bool { return c.int(name, 0) != 0 }

func (c *call) float(name string, otherwise float64) float64 {
	if a := c.attribute(name, format.FloatKind); a != nil {
		return float64(orZero(a.Float))
	}
	return otherwise
}

func (c *call) text(name, otherwise string) string {
	if a := c.attribute(name, format.TextKind); a != nil {
		return orZero(a.Text)
	}
	return otherwise
}

// ints is nil if the node lacks the attribute.
func (c *call) ints(name string) []int {
	if a := c.attribute(name, format.IntsKind); a != nil {
		return toInts(a.Ints)
	}
	return nil
}

func (c *call) floats(name string) (list []float64) {
	if a := c.attribute(name, format.FloatsKind); a != nil {
		for _, f := range a.Floats {
			list = append(list, float64(f))
		}
	}
	return list
}

// sizes reads a number of lengths in pixels. If the attribute is absent, each has the least value.
func (c *call) sizes(name string, count, least int) []int {
	list := c.ints(name)
	if len(list) == 0 {
		return slices.Repeat([]int{least}, count)
	}
	isValid := len(list) == count && slices.Min(list) >= least && slices.Max(list) <= op.MaxSide
	require(isValid, "%s must be %d numbers from %d to %d, but is %v", name, count, least, op.MaxSide, list)
	return list
}

// axis reads the attribute of that name, and counts it from the front of x.
func (c *call) axis(x node, otherwise int) int { return axisOf(x, c.int("axis", otherwise)) }

// choice looks up a text attribute, and refuses a text that the table lacks.
func (c *call) choice[T any](name, otherwise string, table map[string]T) T {
	text := c.text(name, otherwise)
	chosen, ok := table[text]
	if !ok {
		c.refuse("%s %s", name, text)
	}
	return chosen
}

// dtype reads an attribute that holds an element type.
func (c *call) dtype(name string, otherwise ir.DType) ir.DType {
	element := format.Element(c.int(name, int(format.ElementOf(otherwise))))
	dtype, ok := element.DType()
	if !ok {
		c.refuse("%v", element)
	}
	return dtype
}
