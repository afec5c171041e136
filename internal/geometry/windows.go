package geometry

// Window is the cells of one axis that an output reads.
type Window[T any] struct {
	Start, End T // End is just past the last cell
	Padded     T // the length with the padding that the window covers
}

// Bin is the window of one output of an adaptive pool, which takes a length from in to out.
func Bin[T Integer[T]](output, in, out T) Window[T] {
	scaled := output.Times(in)
	start, end := scaled.Over(out), CeilDiv(scaled.Plus(in), out)
	return Window[T]{start, end, end.Minus(start)}
}

// Sliding is the windows of a sliding pool along one axis. docs/operators.md gives the formulas.
type Sliding struct {
	Kernel, Stride int
	Before, After  int  // the padding, unless Same is set
	Same           bool // pads so that there are ⌈length / Stride⌉ outputs
	Ceil           bool // keeps a last, partial window
}

// Padding is the number of cells before and after an axis of that length.
func (s Sliding) Padding[T Integer[T]](in T) (before, after T) {
	if !s.Same {
		return in.Constant(s.Before), in.Constant(s.After)
	}
	total := in.Constant(s.Kernel - 1) // With a stride of 1, it does not depend on the length.
	if s.Stride > 1 {
		covered := s.Outputs(in).Times(in.Constant(s.Stride)).Plus(in.Constant(s.Kernel - s.Stride))
		total = covered.Minus(in).Max(in.Constant(0))
	}
	before = total.Over(in.Constant(2))
	return before, total.Minus(before)
}

// Outputs is the number of windows on an axis of that length. A kernel that is larger than the padded axis gives one.
func (s Sliding) Outputs[T Integer[T]](in T) T {
	stride, one := in.Constant(s.Stride), in.Constant(1)
	switch {
	case s.Same && s.Stride == 1:
		return in
	case s.Same:
		return CeilDiv(in, stride)
	}
	slack := in.Plus(in.Constant(s.Before + s.After - s.Kernel)).Max(in.Constant(0))
	if !s.Ceil {
		return slack.Over(stride).Plus(one)
	}
	startingInside := CeilDiv(in.Plus(in.Constant(s.Before)), stride)
	return CeilDiv(slack, stride).Plus(one).Min(startingInside)
}

// Window is the window of one output, on an axis of that length.
func (s Sliding) Window[T Integer[T]](output, in T) Window[T] {
	before, after := s.Padding(in)
	start := output.Times(in.Constant(s.Stride)).Minus(before)
	end := start.Plus(in.Constant(s.Kernel))
	return Window[T]{start.Max(in.Constant(0)), end.Min(in), end.Min(in.Plus(after)).Minus(start)}
}

// Convolution is the geometry of a convolution along one axis.
type Convolution struct{ Kernel, Stride, Padding, Dilation int }

// LeastInput is the length that gives exactly one output. With much padding it is not positive.
func (c Convolution) LeastInput() int { return (c.Kernel-1)*c.Dilation + 1 - 2*c.Padding }

// Outputs is the number of outputs from an input of that length.
func (c Convolution) Outputs(in int) int { return (in-c.LeastInput())/c.Stride + 1 }

// Inputs is the least length that gives that many outputs, which is the result of a transposed convolution.
func (c Convolution) Inputs(out int) int { return (out-1)*c.Stride + c.LeastInput() }
