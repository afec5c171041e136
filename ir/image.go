package ir

// Resample applies one linear map down each image and one across it. It is
// interpolation, average pooling and edge padding, and their gradients.
type Resample struct {
	Axes   [2]Taps
	Layout Layout
}

// MaxPool gives the first NaN or else the first maximum of each window, or
// with Index its place h*W + w in the plane.
type MaxPool struct {
	Axes   [2]Spans
	Index  bool
	Layout Layout
}

// Pick takes (x, index) and reads each plane of x at the places in index. With
// Scatter it adds x's elements into those places of a tensor of zeros.
type Pick struct {
	Scatter bool
	Layout  Layout
}

// ConvRole names one of the three tensors of a convolution.
type ConvRole uint8

// Each role is found from the other two, which are the operands.
const (
	ConvOutput ConvRole = iota // from (input, weight)
	ConvInput                  // from (output, weight): a transposed convolution
	ConvWeight                 // from (input, output)
)

// Conv is a convolution or one of its two gradients. The weight has the shape
// [output channels, input channels / Groups, height, width].
type Conv struct {
	Find                      ConvRole
	Stride, Padding, Dilation [2]int
	Groups                    int
	Layout                    Layout

	Bias       bool  // a third operand, one value a channel, is added to the result
	Activation *Gate // and then this leaky ReLU is applied
}

// CorrelationRole names one of the three tensors of a correlation.
type CorrelationRole uint8

// Each role is found from the other two, which are the operands.
const (
	CorrelationCost CorrelationRole = iota // from (a, b)
	CorrelationA                           // from (cost, b)
	CorrelationB                           // from (cost, a)
)

// Correlation is a cost volume or one of its two gradients. With D = 2*Reach+1,
// channel (u+Reach)*D + v+Reach of the cost at (y, x) is the mean over channels
// of a at (y+Margin, x+Margin) times b at (u, v)*Stride from there.
//
// With Signed, two more operands (p, q) follow, and each product gives way to
// sign(p - q) * (a - b), p and q being read where a and b are. That is |a - b|
// when they are a and b, and unlike it is linear in a and b together.
type Correlation struct {
	Find                  CorrelationRole
	Margin, Reach, Stride int
	Signed                bool
	Layout                Layout
}

// WarpRole names one of the three tensors of a warp.
type WarpRole uint8

// The image and the flow are found as gradients.
const (
	WarpOutput WarpRole = iota // from (image, flow)
	WarpImage                  // from (output, flow)
	WarpFlow                   // from (image, flow, output)
)

// Warp samples an image bilinearly at each pixel plus its flow. Order counts
// how often the samples are first differentiated by the flow's u and v.
type Warp struct {
	Find   WarpRole
	Border bool // clamp to the image, where the default reads zeros outside it
	Order  [2]int
	Layout Layout
}

func (Resample) Name() string { return "resample" }
func (MaxPool) Name() string  { return "max_pool" }
func (Pick) Name() string     { return "pick" }
func (c Conv) Name() string   { return [...]string{"conv", "conv_input", "conv_weight"}[c.Find] }
func (w Warp) Name() string   { return [...]string{"warp", "warp_image", "warp_flow"}[w.Find] }

func (c Correlation) Name() string {
	return [...]string{"correlation", "correlation_a", "correlation_b"}[c.Find]
}

func (r Resample) Adjoint(int) (Primitive, []int) {
	return Resample{[2]Taps{r.Axes[0].Transposed(), r.Axes[1].Transposed()}, r.Layout}, only
}

func (p Pick) Adjoint(int) (Primitive, []int) { return Pick{!p.Scatter, p.Layout}, []int{0, 1} }

// Adjoint holds for a convolution and for a transposed one.
func (c Conv) Adjoint(i int) (Primitive, []int) {
	operands := []int{0, 1}
	switch {
	case i == 0 && c.Find == ConvOutput:
		c.Find = ConvInput
	case i == 0:
		c.Find = ConvOutput
	case c.Find == ConvOutput:
		c.Find = ConvWeight
	default:
		c.Find, operands = ConvWeight, []int{1, 0}
	}
	return c, operands
}

// Adjoint holds for the cost.
func (c Correlation) Adjoint(i int) (Primitive, []int) {
	c.Find = CorrelationA + CorrelationRole(i)
	if c.Signed {
		return c, []int{i, 1 - i, 2, 3}
	}
	return c, []int{i, 1 - i}
}

// Adjoint holds for the output, as a function of the image.
func (w Warp) Adjoint(int) (Primitive, []int) {
	w.Find = WarpImage
	return w, []int{0, 1}
}

func (r Resample) ChannelsLast() Primitive { return ifNCHW(r.Layout, Resample{r.Axes, NHWC}) }
func (m MaxPool) ChannelsLast() Primitive  { return ifNCHW(m.Layout, MaxPool{m.Axes, m.Index, NHWC}) }
func (p Pick) ChannelsLast() Primitive     { return ifNCHW(p.Layout, Pick{p.Scatter, NHWC}) }
func (w Warp) ChannelsLast() Primitive {
	return ifNCHW(w.Layout, Warp{w.Find, w.Border, w.Order, NHWC})
}

func (c Conv) ChannelsLast() Primitive {
	moved := c
	moved.Layout = NHWC
	return ifNCHW(c.Layout, moved)
}

func (c Correlation) ChannelsLast() Primitive {
	moved := c
	moved.Layout = NHWC
	return ifNCHW(c.Layout, moved)
}
