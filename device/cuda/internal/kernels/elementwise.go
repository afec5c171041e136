package kernels

import (
	"slices"

	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/ir"
)

// functions names the primitives that src/elementwise.cuh computes. One that is not listed is declined.
var functions = []string{
	"neg", "abs", "sign", "floor", "sqrt", "exp", "log", "expm1", "log1p", "sin", "cos", "tanh", "sigmoid", "erf",
	"add", "sub", "mul", "div", "div_or_zero", "pow", "maximum", "minimum", "greater", "at_least", "equal",
	"gate", "quantize", "copy",
	"relu6", "relu6_grad", "hard_sigmoid", "hard_sigmoid_grad", "hard_swish", "hard_swish_grad",
}

// opcode is the number by which kernels know a function, or -1 if they do not.
func opcode(p ir.Primitive) int32 { return int32(slices.Index(functions, p.Name())) }

// Random is the parameter of [ir.Random].
type Random struct {
	Out     Ref
	Counter Ref `c:"u64"`
	Seed    uint64
	Start   uint64
	Count   int
}

// Update is the parameter of the optimisers. SGD's momentum is Beta1.
type Update struct {
	Changed                      [3]Ref
	Gradient                     Ref
	Rate, Scale, Steps           Ref `c:"double"`
	Result                       Ref `c:"u8"`
	Count, ResultSize            int
	Beta1, Beta2, Epsilon, Decay float64
	Nesterov, Decoupled          bool
}

func (b *builder) update(u ir.Update, p Update) {
	n := u.Changes()
	for i := range n {
		p.Changed[i] = operand(i)
	}
	p.Gradient, p.Rate, p.Scale = operand(n), operand(n+1), operand(n+2)
	p.Result, p.ResultSize, p.Count = result, b.Result.Bytes(), b.Operands[0].Shape.Size()
	launch(b, "update", named(u.Name(), b.dtype()), b.resident(intmath.CeilDiv(p.Count, 4)).sharing(16), p)
}
