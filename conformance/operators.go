package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/flownets"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/op"
)

// Nodes names the inputs or the outputs of an operator.
type Nodes map[string]*graph.Node

// Attributes is the union of all operators' attributes, under the names that cases and workloads use.
type Attributes struct {
	Layout string

	Method       string
	Size         [2]int
	Scale        [2]float64
	AlignCorners bool `json:"align_corners"`
	AlignMode    int  `json:"align_mode"`
	Antialias    bool
	ExactScale   bool `json:"exact_scale"`
	PreferSize   bool `json:"prefer_size"`

	PadSize         int `json:"pad_size"`
	KernelSize      int `json:"kernel_size"`
	MaxDisplacement int `json:"max_displacement"`
	Stride1         int
	Stride2         int
	AbsDiff         bool `json:"abs_diff"`

	PoolingType      string `json:"pooling_type"`
	Ksize, Strides   [2]int
	Paddings         []int
	PaddingAlgorithm string `json:"padding_algorithm"`
	Exclusive        bool
	CeilMode         bool `json:"ceil_mode"`
	Adaptive         bool
	GlobalPooling    bool    `json:"global_pooling"`
	WithIndex        bool    `json:"with_index"`
	InputRange       float64 `json:"input_range"`

	Range float64

	Stride, Padding, Dilation [2]int
	OutputPadding             [2]int `json:"output_padding"`
	Groups                    int

	Outside string

	Model, Case string // of a model in an ONNX file: the file beside a case, and a workload's case

	Args Args
}

// ParseAttributes fills in the defaults, and refuses names that it does not know.
func ParseAttributes(text json.RawMessage) (Attributes, error) {
	a := Attributes{Ksize: [2]int{1, 1}, Strides: [2]int{1, 1}, PaddingAlgorithm: "EXPLICIT", Exclusive: true, Outside: "zeros"}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return a, decoder.Decode(&a)
}

var (
	layouts   = map[string]ir.Layout{"": nodes.NCHW, "NCHW": nodes.NCHW, "NHWC": nodes.NHWC}
	padModes  = map[string]op.PadMode{"EXPLICIT": nodes.PadExplicit, "SAME": nodes.PadSame, "VALID": nodes.PadValid}
	borders   = map[string]bool{"zeros": false, "border": true}
	averaging = map[string]bool{"max": false, "avg": true}
	methods   = map[string]op.Method{
		"nearest": nodes.Nearest, "nearest_exact": nodes.NearestExact, "bilinear": nodes.Bilinear, "bicubic": nodes.Bicubic, "area": nodes.Area,
	}
	networks = map[string]func(*graph.Graph) flownets.Flows{"flownets": flownets.S, "flownetc": flownets.C}
)

// IsNetwork reports whether an operator is a whole model, which makes its own parameters.
func IsNetwork(operator string) bool { return networks[operator] != nil }

// lookUp returns a table's entry. If there is none, it records an error in the graph, as [graph.Graph.Try] does.
func lookUp[T any](g *graph.Graph, table map[string]T, name string) T {
	value, ok := table[name]
	if !ok {
		g.Try(nil, fmt.Errorf("unknown attribute value %q", name))
	}
	return value
}

// Build adds an operator to a graph through the public API, and returns its outputs.
func Build(g *graph.Graph, operator string, a Attributes, in Nodes) (Nodes, error) {
	out, layout := Nodes{}, lookUp(g, layouts, a.Layout)
	if build := tensorOperators[operator]; build != nil {
		out["y"] = g.Try(build(use{g, a.Args, in, out, in["x"]}))
		return out, g.Err()
	}
	conv := nodes.ConvOptions{Stride: a.Stride, Padding: a.Padding, Dilation: a.Dilation, OutputPadding: a.OutputPadding, Groups: a.Groups}
	switch operator {
	case "interpolate":
		out["y"] = g.Try(nodes.Interpolate(in["x"], nodes.InterpolateOptions{
			Method: lookUp(g, methods, a.Method), Size: a.Size, Scale: a.Scale, PreferSize: a.PreferSize,
			Height: in["size_h"], Width: in["size_w"], SizeNode: in["out_size"], ScaleNode: in["scale_tensor"],
			AlignCorners: a.AlignCorners, AlignMode: a.AlignMode, Antialias: a.Antialias, ExactScale: a.ExactScale, Layout: layout,
		}))
	case "pool2d":
		buildPool(g, a, layout, in["x"], out)
	case "quantize":
		out["y"] = g.Try(nodes.Quantize(in["x"], a.Range))
	case "correlation":
		out["y"] = g.Try(nodes.Correlation(in["a"], in["b"], nodes.CorrelationOptions{
			Pad: a.PadSize, Kernel: a.KernelSize, MaxDisplacement: a.MaxDisplacement, Stride1: a.Stride1, Stride2: a.Stride2, AbsDiff: a.AbsDiff,
		}))
	case "warp":
		out["y"] = g.Try(nodes.Warp(in["x"], in["flow"], nodes.WarpOptions{Border: lookUp(g, borders, a.Outside)}))
	case "conv2d":
		out["y"] = g.Try(nodes.Conv2D(in["x"], in["weight"], in["bias"], conv))
	case "conv_transpose2d":
		out["y"] = g.Try(nodes.ConvTranspose2D(in["x"], in["weight"], in["bias"], conv))
	default:
		if !IsNetwork(operator) {
			return nil, fmt.Errorf("unknown operator %q", operator)
		}
		flows := networks[operator](g)(in["frame1"], in["frame2"])
		out["flow2"] = flows[0]
		if in["target"] != nil {
			out["loss"] = g.Try(nodes.Reshape(flownets.Loss(g, flows, in["target"], nil), 1))
		}
	}
	return out, g.Err()
}

func buildPool(g *graph.Graph, a Attributes, layout ir.Layout, x *graph.Node, out Nodes) {
	o := nodes.PoolOptions{
		Global: a.GlobalPooling, Kernel: a.Ksize, Stride: a.Strides, Padding: a.Paddings, InputRange: a.InputRange,
		PadMode: lookUp(g, padModes, a.PaddingAlgorithm), CeilMode: a.CeilMode, CountPadding: !a.Exclusive, Layout: layout,
	}
	if a.Adaptive {
		o.Adaptive = a.Ksize
	}
	switch average := lookUp(g, averaging, a.PoolingType); {
	case average:
		out["y"] = g.Try(nodes.AvgPool2D(x, o))
	case a.WithIndex:
		y, index, err := nodes.MaxPool2DWithIndex(x, o)
		out["y"] = g.Try(y, err)
		out["index"] = index
	default:
		out["y"] = g.Try(nodes.MaxPool2D(x, o))
	}
}
