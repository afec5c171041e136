package converter

import (
	"github.com/eddy/eddy/internal/onnx/model"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

var unaryOperators = map[ir.Unary]string{
	ir.Neg: "Neg", ir.Abs: "Abs", ir.Sign: "Sign", ir.Floor: "Floor", ir.Sqrt: "Sqrt", ir.Exp: "Exp", ir.Log: "Log",
	ir.Sin: "Sin", ir.Cos: "Cos", ir.Tanh: "Tanh", ir.Sigmoid: "Sigmoid", ir.Erf: "Erf",
}

func (c *call) unary(f ir.Unary) *model.Value {
	x, y := c.x.value, c.unaryOfNumbers(f)
	if c.losesNaN() || f == ir.Erf && !c.Finite { // ONNX Runtime's Erf takes NaN to 1.
		return isNumber(x).Do("Where", y, x)
	}
	return y
}

func (c *call) unaryOfNumbers(f ir.Unary) *model.Value {
	x, one := c.x.value, c.x.scalar(1)
	switch f {
	case ir.Expm1: // This is tanh(x/2)·(eˣ + 1), which loses no digits near 0.
		return x.Do("Mul", c.x.scalar(0.5)).Do("Tanh").Do("Mul", x.Do("Exp").Do("Add", one))
	case ir.Log1p: // This is the logarithm of the rounded sum, less what the rounding added.
		sum := x.Do("Add", one)
		log, kept := sum.Do("Log"), sum.Do("Sub", one)
		return kept.Do("Equal", x).Do("Where", log, log.Do("Sub", kept.Do("Sub", x).Do("Div", sum)))
	}
	return x.Do(unaryOperators[f])
}

var binaryOperators = map[ir.Binary]string{
	ir.Add: "Add", ir.Sub: "Sub", ir.Mul: "Mul", ir.Div: "Div", ir.Pow: "Pow", ir.Max: "Max", ir.Min: "Min",
	ir.Greater: "Greater", ir.AtLeast: "GreaterOrEqual", ir.Equal: "Equal",
}

func (c *call) binary(f ir.Binary) *model.Value {
	a, b := c.x.value, c.Operands[1].value
	if f == ir.Pow && !c.x.DType.IsFloat() {
		return integerPower(c.x.DType, a, b)
	}
	if c.x.DType == ir.Uint8 { // Runtimes have few kernels for this type.
		return binary(f, ir.Int32, a.Cast(ir.Int32), b.Cast(ir.Int32)).Cast(ir.Uint8)
	}
	y := binary(f, c.x.DType, a, b)
	if (f == ir.Max || f == ir.Min) && c.losesNaN() {
		return isNumber(a).Do("Where", isNumber(b).Do("Where", y, b), a)
	}
	return y
}

func binary(f ir.Binary, dtype ir.DType, a, b *model.Value) *model.Value {
	switch f {
	case ir.DivOrZero:
		zero := model.Scalar(dtype, 0)
		isZero := b.Do("Equal", zero)
		return isZero.Do("Where", zero, a.Do("Div", isZero.Do("Where", model.Scalar(dtype, 1), b)))
	case ir.Greater, ir.AtLeast, ir.Equal:
		return a.Do(binaryOperators[f], b).Cast(dtype)
	}
	return a.Do(binaryOperators[f], b)
}

func (c *call) gate(p ir.Gate) *model.Value {
	x, control := c.x.value, c.Operands[1].value
	_, isReLU := c.Op.(op.LeakyReLU)
	isReLU = isReLU || x == control
	closed := c.x.scalar(0)
	switch {
	case isReLU && p.Slope == 0:
		return x.Do("Relu")
	case isReLU && c.x.DType == ir.Float32: // An ONNX attribute cannot hold a float64.
		return x.Do("LeakyRelu").With("alpha", p.Slope)
	case p.Slope != 0:
		closed = x.Do("Mul", c.x.scalar(p.Slope))
	}
	return c.x.scalar(0).Do("GreaterOrEqual", control).Do("Where", closed, x)
}

// quantize clips first, since int8 goes down to -128.
func (c *call) quantize(p ir.Quantize, result *Tensor) *model.Value {
	x, step := c.x, c.x.scalar(p.Step(c.x.DType))
	clipped := x.value.Do("Clip", x.scalar(-p.Range), x.scalar(p.Range))
	var y *model.Value
	if x.DType == ir.Float32 {
		y = clipped.Do("QuantizeLinear", step, model.Int8Zero()).Do("DequantizeLinear", step, model.Int8Zero())
	} else {
		y = clipped.Do("Div", step).Do("Round").Do("Mul", step)
	}
	if c.Finite {
		return y
	}
	result.int8 = y
	// NaNs are added, because ONNX Runtime 1.24 crashes on a Where between a scalar and a DequantizeLinear.
	return y.Do("Add", isNumber(x.value).Do("Where", x.scalar(0), x.value))
}

// losesNaN reports whether the target needs extra operators to carry a NaN through the call.
func (c *call) losesNaN() bool { return c.Table.LosesNaN && !c.Finite && c.x.DType.IsFloat() }

// isNumber is false for NaN. Equal is in more targets' tables than IsNaN.
func isNumber(x *model.Value) *model.Value { return x.Do("Equal", x) }
