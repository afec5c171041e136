package unexported

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// These types mirror Gorgonia's built-in ops, each with the attributes that eddy needs. [Op] returns them.
type (
	// Constant is a scalar or a tensor that never changes.
	Constant struct{}
	// Read is the statement that gorgonia.Read adds.
	Read struct{ Into *gorgonia.Value }
	// Set is the statement that gorgonia.Set adds.
	Set struct{}
	// Unary is an element-wise function, which [Function] names.
	Unary struct{}
	// Binary is an element-wise operator, which [Function] names.
	Binary struct{}
	// MinBetween is the lesser of two values, element by element.
	MinBetween struct{}
	// MaxBetween is the greater of two values, element by element.
	MaxBetween struct{}
	// Convert changes the element type.
	Convert struct{}
	// Product is a product of matrices or vectors.
	Product struct {
		Kind           ProductKind `gorgonia:"āBinaryOperator"`
		TransA, TransB bool
	}
	// Tensordot contracts pairs of axes.
	Tensordot struct{ AAxes, BAxes []int }
	// Sum adds along axes, and removes them.
	Sum struct{ Along []int }
	// Max takes the greatest element along axes, and removes them.
	Max struct{ Along []int }
	// Size is the length of an axis.
	Size struct{ Axis int }
	// Repeat takes (x, count), and is one axis of a broadcast.
	Repeat struct{ Along int }
	// Reshape gives its argument the node's shape.
	Reshape struct{}
	// Transpose reorders axes.
	Transpose struct{ Pattern []int }
	// Concat joins its arguments along an axis.
	Concat struct{ Axis int }
	// Slice cuts one axis. Its bounds are nil for the whole axis, and gorgonia.UnsafeLet changes them.
	Slice struct {
		Bounds tensor.Slice `gorgonia:"Slice"`
		Along  int
	}
	// ByIndices takes (x, indices), and picks slices of x along an axis.
	ByIndices struct{ Axis int }
	// Softmax is a softmax or its logarithm. gorgonia.Log changes the one into the other.
	Softmax struct {
		Axis  int
		IsLog bool
	}
	// Dropout zeroes elements while it is in training mode.
	Dropout struct {
		Probability float64
		IsTraining  bool
	}
	// BatchNorm normalises each channel, with no scale and no bias.
	BatchNorm struct {
		Momentum, Epsilon float64
		Training          bool
	}
	// GroupNorm normalises groups of channels, with no scale and no bias.
	GroupNorm struct {
		NumGroups int
		Epsilon   float64
	}
	// Im2Col lays out the patches of an image as rows. It is the first step of gorgonia.Conv2d.
	Im2Col struct{ H, W, PadH, PadW, StrideH, StrideW, DilationH, DilationW int }
	// Col2Im is the gradient of [Im2Col].
	Col2Im struct{}
	// MaxPool takes the greatest element of each window.
	MaxPool Window
	// AveragePool takes the mean of each window.
	AveragePool Window
	// GlobalAveragePool takes the mean of each image.
	GlobalAveragePool struct{}
	// Upsample repeats each pixel Stride+1 times in both directions.
	Upsample struct{ Stride int }
)

// Window is a pool's geometry.
type Window struct{ H, W, StrideH, StrideW, PadNorth, PadSouth, PadEast, PadWest int }

// ProductKind tells the kinds of [Product] apart.
type ProductKind byte

// The kinds of product, in Gorgonia's order.
const (
	MatrixMatrix ProductKind = iota
	MatrixVector
	VectorVector
	Outer
	Batched
)

// mirrors maps the names of Gorgonia's op types to the types above.
var mirrors = map[string]any{
	"constantScalar": Constant{}, "constantTensor": Constant{}, "readOp": Read{}, "letOp": Set{},
	"elemUnaryOp": Unary{}, "elemBinOp": Binary{}, "minBetween": MinBetween{}, "maxBetween": MaxBetween{}, "dtConvOp": Convert{},
	"linAlgBinOp": Product{}, "tensordotOp": Tensordot{}, "sumOp": Sum{}, "maxOp": Max{},
	"sizeOp": Size{}, "repeatOp": Repeat{}, "reshapeOp": Reshape{}, "transposeOp": Transpose{}, "concatOp": Concat{},
	"sliceOp": Slice{}, "byIndicesOp": ByIndices{},
	"softmaxOp": Softmax{}, "dropoutOp": Dropout{}, "BatchNormOp": BatchNorm{}, "GroupNormOp": GroupNorm{},
	"im2colOp": Im2Col{}, "col2imOp": Col2Im{}, "maxPoolOp": MaxPool{}, "avgPoolOp": AveragePool{},
	"globalAveragePoolOp": GlobalAveragePool{}, "upsampleOp": Upsample{},
}

var gorgoniaPath = reflect.TypeFor[gorgonia.Node]().PkgPath()

// typeName is the name of an op's type if the op is one of Gorgonia's own, and else "".
func typeName(op gorgonia.Op) string {
	t := reflect.TypeOf(op)
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.PkgPath() != gorgoniaPath {
		return ""
	}
	return t.Name()
}

// IsBuiltin reports whether a node's op is one of Gorgonia's own.
func IsBuiltin(n *gorgonia.Node) bool { return typeName(n.Op()) != "" }

// Op returns the attributes that an op has now, as one of this package's types. It returns nil for an op that has no such type.
func Op(op gorgonia.Op) any {
	attributes, _ := readOp(op) // checkOps has ruled out an error.
	return attributes
}

// Is reports whether [Op] gives a T for a node's op.
func Is[T any](n *gorgonia.Node) bool {
	_, is := mirrors[typeName(n.Op())].(T)
	return is
}

// Function names the function of a [Unary] or a [Binary] node, such as "tanh" or "+". It is "" for any other node.
func Function(n *gorgonia.Node) string {
	if !Is[Unary](n) && !Is[Binary](n) {
		return ""
	}
	name, _, _ := strings.Cut(n.Op().String(), " ")
	return name
}

func readOp(op gorgonia.Op) (any, error) {
	mirror, known := mirrors[typeName(op)]
	if !known {
		return nil, nil
	}
	attributes := reflect.New(reflect.TypeOf(mirror)).Elem()
	err := copyFields(attributes, op)
	return attributes.Interface(), err
}

// checkOps builds every op that has a mirror, and reads it.
func checkOps() error {
	g, problems := sampleGraph()
	unseen := maps.Clone(mirrors)
	for _, n := range g.AllNodes() {
		if _, first := unseen[typeName(n.Op())]; first {
			_, err := readOp(n.Op())
			problems = errors.Join(problems, err)
			delete(unseen, typeName(n.Op()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unseen)) {
		problems = errors.Join(problems, fmt.Errorf("there is no op of type %s", name))
	}
	return problems
}
