package ir

// MaxPool gives the first NaN or else the first maximum of each window, or
// with Index its place h*W + w in the plane.
type MaxPool struct {
	Axes   [2]Spans
	Index  bool
	Layout Layout
}

func (MaxPool) Name() string { return "max_pool" }
func (m MaxPool) Traits() Traits {
	return Traits{Kind: Computed, PrefersChannelsLast: m.Layout == NCHW}
}
func (m MaxPool) channelsLast() Primitive { return ifNCHW(m.Layout, MaxPool{m.Axes, m.Index, NHWC}) }

// Flops counts a comparison for each cell of each window.
func (m MaxPool) Flops(_ []Type, result Type) float64 {
	im := m.Layout.Images(result.Shape)
	flops := float64(im.N * im.C)
	for _, spans := range m.Axes {
		cells := 0
		for _, span := range spans {
			cells += int(span.Hi - span.Lo)
		}
		flops *= float64(cells)
	}
	return flops
}

func (m MaxPool) Check(operands []Type, result Type) error {
	if err := checkImages(operands, 1, result); err != nil {
		return err
	}
	return checkShape("the result", result.Shape, m.Layout.Resized(operands[0].Shape, [2]int{len(m.Axes[0]), len(m.Axes[1])}))
}
