package ir

import "cmp"

// Hard is one of the activations that are made of straight pieces, or its gradient. They are primitives because they are
// so cheap that each further element-wise step would double their time. A gradient takes (gradient, x), which are
// broadcast. It is exactly 0 where the activation is flat, at the ends of a flat piece, and where x is NaN.
type Hard uint8

// Each activation is followed by its gradient.
const (
	ReLU6 Hard = iota // x, limited to the range from 0 to 6
	ReLU6Gradient
	HardSigmoid // ReLU6(x + 3) / 6
	HardSigmoidGradient
	HardSwish // x * HardSigmoid(x)
	HardSwishGradient

	// HardCount is the number of these functions, so ranging over it lists them all.
	HardCount
)

var hardNames [HardCount]string = [...]string{"relu6", "relu6_grad", "hard_sigmoid", "hard_sigmoid_grad", "hard_swish", "hard_swish_grad"}

func (h Hard) Name() string                      { return hardNames[h] }
func (Hard) Traits() Traits                      { return Traits{Kind: Computed, Elementwise: true} }
func (Hard) Flops(_ []Type, result Type) float64 { return perElement(result) }
func (h Hard) channelsLast() Primitive           { return h }

// Arity is the number of operands: 1 for an activation, and 2 for a gradient.
func (h Hard) Arity() int { return 1 + int(h%2) }

// Gradient is the gradient of an activation.
func (h Hard) Gradient() Hard { return h + 1 }

func (h Hard) Check(operands []Type, result Type) error {
	return cmp.Or(
		require(h < HardCount, "there is no such function"),
		require(result.DType.IsFloat(), "it needs float32 or float64"),
		checkElementwise(operands, h.Arity(), result),
	)
}
