package importer

import (
	"maps"

	"github.com/eddy/eddy/nodes"
)

//go:generate go test -run TestThePageListsTheOperators -update

// operator converts a node. It gives a value for each output that it computes.
type operator func(c *call) []*value

// one is an operator with one output.
func one(convert func(c *call) node) operator {
	return func(c *call) []*value { return c.results(convert(c)) }
}

// several is an operator with a list of outputs.
func several(convert func(c *call) []node) operator {
	return func(c *call) []*value { return c.results(convert(c)...) }
}

// family is some operators that the documentation lists together.
type family struct {
	title     string
	operators map[string]operator
}

// operators holds all the families' operators. It is filled at start, because If converts nodes in turn.
var operators = map[string]operator{}

func init() {
	for _, f := range families() {
		maps.Copy(operators, f.operators)
	}
}

func families() []family {
	return []family{
		{"Functions", map[string]operator{
			"Abs": numeric(nodes.Abs, integerAbs), "Neg": numeric(nodes.Neg, negated), "Sign": numeric(nodes.Sign, integerSign),
			"Floor": numeric(nodes.Floor, unchanged), "Ceil": numeric(nodes.Ceil, unchanged), "Round": numeric(nodes.Round, unchanged),
			"Sqrt": unary(nodes.Sqrt), "Exp": unary(nodes.Exp), "Log": unary(nodes.Log), "Erf": unary(nodes.Erf),
			"Sin": unary(nodes.Sin), "Cos": unary(nodes.Cos), "Tan": unary(nodes.Tan),
			"Asin": unary(nodes.Asin), "Acos": unary(nodes.Acos), "Atan": unary(nodes.Atan),
			"Sinh": unary(nodes.Sinh), "Cosh": unary(nodes.Cosh), "Tanh": unary(nodes.Tanh),
			"Asinh": unary(nodes.Asinh), "Acosh": unary(nodes.Acosh), "Atanh": unary(nodes.Atanh),
			"Reciprocal": one(reciprocal), "Clip": one(clip),
		}},
		{"Arithmetic", map[string]operator{
			"Add": recognising(binary(nodes.Add)), "Sub": binary(nodes.Sub), "Mul": recognising(binary(nodes.Mul)), "Div": recognising(binary(nodes.Div)),
			"Pow": one(power), "Mod": one(modulus), "Max": folded(maximum), "Min": folded(minimum), "Sum": folded(add), "Mean": one(meanOfInputs),
		}},
		{"Logic", map[string]operator{
			"Equal": comparison(equal), "Greater": comparison(greater), "GreaterOrEqual": comparison(atLeast),
			"Less": comparison(reversed(greater)), "LessOrEqual": comparison(reversed(atLeast)),
			"And": binary(nodes.Mul), "Or": binary(nodes.Maximum), "Xor": comparison(differs), "Not": one(not),
			"IsNaN": one(isNaN), "IsInf": one(isInf), "Where": one(choose), "If": several(conditional),
		}},
		{"Activations", map[string]operator{
			"Relu": numeric(nodes.ReLU, integerReLU), "LeakyRelu": withAlpha(nodes.LeakyReLU, 0.01), "PRelu": one(preLU),
			"Elu": withAlpha(nodes.ELU, 1), "Celu": withAlpha(nodes.CELU, 1), "Selu": one(selu), "Gelu": one(gelu),
			"Sigmoid": unary(nodes.Sigmoid), "HardSigmoid": one(hardSigmoid), "HardSwish": unary(nodes.HardSwish), "Swish": one(swish),
			"Mish": unary(nodes.Mish), "Softplus": unary(nodes.Softplus), "Softsign": unary(nodes.Softsign),
			"ThresholdedRelu": one(thresholdedReLU), "Shrink": one(shrink),
			"Softmax": alongAxis(nodes.Softmax), "LogSoftmax": alongAxis(nodes.LogSoftmax), "Hardmax": alongAxis(hardmax),
		}},
		{"Constants and types", map[string]operator{
			"Constant": literal, "ConstantOfShape": one(constantOfShape), "Range": one(arange), "EyeLike": one(eyeLike), "OneHot": one(oneHot),
			"Identity": identity, "Cast": one(castTo), "CastLike": one(castLike),
		}},
		{"Shapes", map[string]operator{
			"Shape": one(shape), "Size": one(size), "Reshape": recognising(one(reshape)), "Flatten": one(flatten),
			"Squeeze": one(squeeze), "Unsqueeze": one(unsqueeze), "Transpose": one(transpose), "Expand": one(expand), "Tile": one(tile),
			"DepthToSpace": one(depthToSpace), "SpaceToDepth": one(spaceToDepth),
		}},
		{"Parts", map[string]operator{
			"Slice": one(sliceAxes), "Concat": one(concatenate), "Split": several(split), "Pad": one(pad), "CenterCropPad": one(centreCropPad),
			"Trilu": one(triangle), "ReverseSequence": one(reverseSequence),
		}},
		{"Indexing", map[string]operator{
			"Gather": one(gather), "GatherElements": one(gatherElements), "GatherND": one(gatherND),
			"Scatter": one(scatterElements), "ScatterElements": one(scatterElements), "ScatterND": one(scatterND),
		}},
		{"Reductions", map[string]operator{
			"ReduceSum": reduction(nodes.Sum), "ReduceMean": reduction(nodes.Mean), "ReduceMax": reduction(reduceMax), "ReduceMin": reduction(reduceMin),
			"ReduceL1": reduction(sumOf(nodes.Abs)), "ReduceL2": reduction(nodes.Norm), "ReduceSumSquare": reduction(sumOf(nodes.Square)),
			"ReduceLogSum": reduction(logSum), "ReduceLogSumExp": reduction(logSumExp), "ReduceProd": one(product),
			"ArgMax": argExtreme(unchanged), "ArgMin": argExtreme(negated), "TopK": several(topK), "CumSum": one(cumulativeSum),
		}},
		{"Products", map[string]operator{
			"MatMul": recognising(one(matMul)), "Gemm": one(gemm), "Einsum": one(einsum), "Attention": several(attention), "RotaryEmbedding": one(rotaryEmbedding),
		}},
		{"Convolution and pooling", map[string]operator{
			"Conv": one(conv), "ConvTranspose": one(convTranspose), "Col2Im": one(columnsToImage),
			"MaxPool": several(maxPool), "AveragePool": one(averagePool), "LpPool": one(lpPool),
			"GlobalMaxPool": globalPool(nodes.MaxPool2D, nodes.Max), "GlobalAveragePool": globalPool(nodes.AvgPool2D, nodes.Mean),
		}},
		{"Sampling", map[string]operator{
			"Resize": one(resize), "Upsample": one(resize), "GridSample": one(gridSample), "AffineGrid": one(affineGrid),
		}},
		{"Normalisation", map[string]operator{
			"BatchNormalization": several(batchNorm), "LayerNormalization": several(layerNorm), "RMSNormalization": one(rmsNorm),
			"InstanceNormalization": one(instanceNorm), "GroupNormalization": one(groupNorm), "LpNormalization": one(lpNorm),
			"MeanVarianceNormalization": one(standardise), "LRN": one(localResponseNorm), "Dropout": several(dropout),
		}},
		{"Recurrent layers", map[string]operator{"RNN": recurrent(plainCell), "GRU": recurrent(gruCell), "LSTM": recurrent(lstmCell)}},
		{"Losses", map[string]operator{"NegativeLogLikelihoodLoss": one(likelihoodLoss), "SoftmaxCrossEntropyLoss": several(crossEntropyLoss)}},
		{"Quantisation", map[string]operator{
			"QuantizeLinear": one(quantizeLinear), "DequantizeLinear": one(dequantizeLinear), "DynamicQuantizeLinear": several(dynamicQuantize),
			"MatMulInteger": one(matMulInteger), "ConvInteger": one(convInteger),
		}},
	}
}
