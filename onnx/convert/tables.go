package convert

import (
	"slices"
	"strings"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// Tables lists the targets. docs/npu.md says where each one's facts come from.
var Tables = []Table{
	{
		Name: "ascend", Types: narrow,
		// Its provider stops at opset 15, which has no GridSample and no ScatterElements that adds.
		Operators:     allBut("DequantizeLinear GridSample QuantizeLinear ScatterElements"),
		Interpolation: &Interpolation{Methods: []op.Method{op.Nearest}, Forward: []ir.DType{ir.Float32, ir.Uint8}, Backward: float32s},
	},
	{Name: "tensorrt", Types: []ir.DType{ir.Float32, ir.Int32, ir.Int64, ir.Bool}, Operators: all, GlobalAsReduce: true},
	{Name: "openvino", Types: narrow, Operators: allBut("TopK"), LosesNaN: true}, // Its TopK breaks ties in another order.
	{Name: "qnn", Types: narrow, Operators: allBut("Erf Range Shape"), FixedShapes: true},
	{Name: "vitisai", Types: narrow, Operators: all, FixedShapes: true},
	{
		// These are the operators that its provider has for an MLProgram in ONNX Runtime 1.21, where Reshape and Slice need constants.
		Name: "coreml", Types: float32s, FixedShapes: true,
		Operators: strings.Fields(`Add ArgMax AveragePool Cast Clip Concat Conv ConvTranspose Div Erf GlobalAveragePool
			GlobalMaxPool GridSample LeakyRelu MatMul Max MaxPool Mul Pow ReduceMax ReduceMean ReduceSum Relu
			Reshape Resize Round Shape Sigmoid Slice Softmax Sqrt Squeeze Sub Tanh Transpose Unsqueeze`),
		Interpolation: withoutCubic,
	},
	{Name: "bm", Types: narrow, Operators: all, Interpolation: withoutCubic, NoAdaptivePool: true, FixedShapes: true},
	{Name: "reference", Types: narrow, Operators: all},
}

var (
	float32s = []ir.DType{ir.Float32}
	narrow   = []ir.DType{ir.Float32, ir.Int32, ir.Int64, ir.Uint8, ir.Bool}

	withoutCubic = &Interpolation{[]op.Method{op.Nearest, op.NearestExact, op.Bilinear, op.Area}, true, float32s, float32s}

	// all is every operator that a conversion can give.
	all = strings.Fields(`Abs Add ArgMax ArgMin AveragePool Cast Ceil Clip Concat Conv ConvTranspose Cos CumSum DequantizeLinear Div Equal
		Erf Exp Expand Floor Gather GatherElements GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual GridSample LeakyRelu Log
		LogSoftmax MatMul Max MaxPool Min Mul Neg Pad Pow QuantizeLinear Range ReduceMax ReduceMean ReduceMin ReduceSum Relu
		Reshape Resize Round ScatterElements Shape Sigmoid Sign Sin Slice Softmax Sqrt Squeeze Sub Tanh TopK Transpose Unsqueeze Where`)
)

func allBut(missing string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(strings.Fields(missing), name) })
}
