// Package format describes ONNX's file format, for reading and for writing. Each struct is a message of onnx.proto, with
// the fields that eddy uses, and each tag is that field's number. A pointer marks a field whose zero differs from its absence.
package format

import "io"

// Model is a whole file.
type Model struct {
	IRVersion int64      `onnx:"1"`
	Producer  string     `onnx:"2"`
	Graph     *Graph     `onnx:"7"`
	Opsets    []Opset    `onnx:"8"`
	Functions []Function `onnx:"25"`
}

// Opset is the version of the operators of one domain. ONNX's own domain is "".
type Opset struct {
	Domain  string `onnx:"1"`
	Version int64  `onnx:"2"`
}

// Graph is a model's computation, or a branch or a loop's body within it.
type Graph struct {
	Nodes              []Node         `onnx:"1"`
	Name               string         `onnx:"2"`
	Initialisers       []Tensor       `onnx:"5"`
	Inputs             []ValueInfo    `onnx:"11"`
	Outputs            []ValueInfo    `onnx:"12"`
	SparseInitialisers []SparseTensor `onnx:"15"`
}

// Function is an operator that a model defines by other operators.
type Function struct {
	Name     string      `onnx:"1"`
	Inputs   []string    `onnx:"4"`
	Outputs  []string    `onnx:"5"`
	Nodes    []Node      `onnx:"7"`
	Opsets   []Opset     `onnx:"9"`
	Domain   string      `onnx:"10"`
	Defaults []Attribute `onnx:"11"`
	Overload string      `onnx:"13"`
}

// Node applies an operator to named values. An optional input or output that is left out has the name "".
type Node struct {
	Inputs     []string    `onnx:"1"`
	Outputs    []string    `onnx:"2"`
	Name       string      `onnx:"3"`
	Op         string      `onnx:"4"`
	Attributes []Attribute `onnx:"5"`
	Domain     string      `onnx:"7"`
	Overload   string      `onnx:"8"`
}

// Attribute is a setting of a node. Its Kind says which field holds the value.
type Attribute struct {
	Name      string    `onnx:"1"`
	Float     *float32  `onnx:"2"`
	Int       *int64    `onnx:"3"`
	Text      *string   `onnx:"4"`
	Tensor    *Tensor   `onnx:"5"`
	Graph     *Graph    `onnx:"6"`
	Floats    []float32 `onnx:"7"`
	Ints      []int64   `onnx:"8"`
	Texts     []string  `onnx:"9"`
	Kind      Kind      `onnx:"20"`
	Reference string    `onnx:"21"` // inside a function, the caller's attribute that gives the value
}

// Kind is the type of an attribute.
type Kind int64

// The kinds of attribute.
const (
	FloatKind Kind = iota + 1
	IntKind
	TextKind
	TensorKind
	GraphKind
	FloatsKind
	IntsKind
	TextsKind
)

// Tensor is a stored tensor. Its elements are in Raw, in one of the lists, or in the file that External names.
type Tensor struct {
	Shape    []int64           `onnx:"1"`
	Element  Element           `onnx:"2"`
	Float32s []float32         `onnx:"4"`
	Int32s   []int64           `onnx:"5"` // also narrower integers, and the bits of 16-bit floats
	Int64s   []int64           `onnx:"7"`
	Name     string            `onnx:"8"`
	Raw      *io.SectionReader `onnx:"9"` // little-endian; a section, so that weights are copied only to where they are used
	Float64s []float64         `onnx:"10"`
	Uint64s  []int64           `onnx:"11"` // also uint32
	External []Entry           `onnx:"13"`
	Location int64             `onnx:"14"`
}

// ExternalLocation is the Location of a tensor whose elements are in another file.
const ExternalLocation = 1

// Entry is one pair of a map.
type Entry struct {
	Key   string `onnx:"1"`
	Value string `onnx:"2"`
}

// SparseTensor is read only so that it can be refused by name.
type SparseTensor struct {
	Values Tensor `onnx:"1"`
}

// ValueInfo declares an input or an output.
type ValueInfo struct {
	Name string `onnx:"1"`
	Type Type   `onnx:"2"`
}

// Type is the type of a value. Tensor is nil for a sequence, a map or an optional value.
type Type struct {
	Tensor *TensorType `onnx:"1"`
}

// TensorType has no Shape if even the rank is unknown.
type TensorType struct {
	Element Element `onnx:"1"`
	Shape   *Shape  `onnx:"2"`
}

// Shape lists a tensor's axes.
type Shape struct {
	Axes []Axis `onnx:"1"`
}

// Axis has a fixed Length, or else is free. Free axes with one Symbol have one length.
type Axis struct {
	Length *int64 `onnx:"1"`
	Symbol string `onnx:"2"`
}
