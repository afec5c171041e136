package importer

import (
	"slices"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

// padding is how a convolution or a pool chooses its margins.
type padding uint8

const (
	explicit  padding = iota
	sameUpper         // enough for ⌈length / stride⌉ outputs, with an odd element at the end
	sameLower         // the same, with an odd element at the start
)

// window is the geometry of a convolution or a pool along one axis.
type window struct {
	axis                     int
	kernel, stride, dilation int
	before, after            int
	padding                  padding
}

// windows reads the geometry along each of x's axes after the batch and the channels.
func (c *call) windows(kernel []int) []window {
	count := len(kernel)
	strides, dilations, pads := c.sizes("strides", count, 1), c.sizes("dilations", count, 1), c.sizes("pads", 2*count, 0)
	mode := c.choice("auto_pad", "NOTSET", map[string]padding{"NOTSET": explicit, "": explicit, "VALID": explicit, "SAME_UPPER": sameUpper, "SAME_LOWER": sameLower})
	if c.text("auto_pad", "") == "VALID" {
		clear(pads)
	}
	all := make([]window, count)
	for i := range all {
		all[i] = window{2 + i, kernel[i], strides[i], dilations[i], pads[i], pads[count+i], mode}
	}
	return all
}

// extent is the distance from a window's first element to just past its last.
func (w window) extent() int { return (w.kernel-1)*w.dilation + 1 }

// withMargins shares a total between the two ends.
func (w window) withMargins(total int) window {
	w.before = total - total/2
	if w.padding == sameUpper {
		w.before = total / 2
	}
	w.after = total - w.before
	w.padding = explicit
	return w
}

// simplified makes the margins explicit if they do not depend on the axis's length.
func (w window) simplified() window {
	if w.padding != explicit && (w.stride == 1 || w.kernel == 1) {
		return w.withMargins(w.extent() - 1)
	}
	return w
}

// margins gives the padding that a run's length calls for.
func (w window) margins(x node) (before, after node) {
	if w.padding == explicit {
		return ints(x, w.before), ints(x, w.after)
	}
	// The last window starts this many elements before the last element. Padding supplies the rest of it.
	remaining := must(nodes.Remainder(shifted(lengthOf(x, w.axis), -1), ints(x, w.stride)))
	total := maximum(sub(ints(x, w.extent()-1), remaining), ints(x, 0))
	half := div(total, ints(x, 2))
	if w.padding == sameUpper {
		return half, sub(total, half)
	}
	return sub(total, half), half
}

// convOptions is the options of a convolution in any number of dimensions.
type convOptions struct {
	stride, padding, dilation, outputPadding []int
	groups                                   int
}

func (o *convOptions) addAxis(w window, padding, outputPadding int) {
	o.stride = append(o.stride, w.stride)
	o.dilation = append(o.dilation, w.dilation)
	o.padding = append(o.padding, padding)
	o.outputPadding = append(o.outputPadding, outputPadding)
}

func (o convOptions) signals() nodes.Conv1DOptions {
	return nodes.Conv1DOptions{Stride: o.stride[0], Padding: o.padding[0], Dilation: o.dilation[0], OutputPadding: o.outputPadding[0], Groups: o.groups}
}

func (o convOptions) images() nodes.ConvOptions {
	return nodes.ConvOptions{
		Stride: [2]int(o.stride), Padding: [2]int(o.padding), Dilation: [2]int(o.dilation), OutputPadding: [2]int(o.outputPadding), Groups: o.groups,
	}
}

func (o convOptions) volumes() nodes.Conv3DOptions {
	return nodes.Conv3DOptions{
		Stride: [3]int(o.stride), Padding: [3]int(o.padding), Dilation: [3]int(o.dilation), OutputPadding: [3]int(o.outputPadding), Groups: o.groups,
	}
}

// kernelWindows takes the kernel's size from the weight.
func (c *call) kernelWindows(x, weight node) []window {
	requireRank(x, 3, ir.MaxRank)
	requireRank(weight, rank(x), rank(x))
	if rank(x) > 5 {
		c.refuse("more than 3 dimensions")
	}
	kernel := shapeOf(weight)[2:]
	stated := c.ints("kernel_shape")
	require(stated == nil || slices.Equal(stated, kernel), "kernel_shape is %v, but the weight has shape %v", stated, shapeOf(weight))
	return c.windows(kernel)
}

func conv(c *call) node { return c.convolve(c.in(0), c.in(1), c.optional(2)) }

// convolve leaves to the convolution the padding that both ends share, and pads x with the rest.
func (c *call) convolve(x, weight, bias node) node {
	o := convOptions{groups: c.int("group", 1)}
	for _, w := range c.kernelWindows(x, weight) {
		w = w.simplified()
		if w.padding != explicit {
			before, after := w.margins(x)
			x = must(nodes.PadBy(x, w.axis, before, after))
			o.addAxis(w, 0, 0)
			continue
		}
		shared := min(w.before, w.after)
		x = padOrCrop(x, w.axis, w.before-shared, w.after-shared)
		o.addAxis(w, shared, 0)
	}
	switch rank(x) {
	case 3:
		return must(nodes.Conv1D(x, weight, bias, o.signals()))
	case 4:
		return must(nodes.Conv2D(x, weight, bias, o.images()))
	}
	return must(nodes.Conv3D(x, weight, bias, o.volumes()))
}

// convTranspose leaves to the convolution the margins that it can express, and cuts or pads its result for the rest.
func convTranspose(c *call) node {
	x, weight, bias := c.in(0), c.in(1), c.optional(2)
	o, windows := convOptions{groups: c.int("group", 1)}, c.transposedWindows(x, weight)
	for i, w := range windows {
		padding := max(w.before, 0)
		extra := padding - w.after
		if extra < 0 || extra >= w.stride {
			padding = max(min(w.before, w.after), 0)
			extra = 0
		}
		o.addAxis(w, padding, extra)
		// From here on, the margins are what must still be added to the result, or cut off it if they are negative.
		windows[i].before = padding - w.before
		windows[i].after = padding - extra - w.after
	}
	var lateBias node // The elements that padding adds get the bias too.
	if bias != nil && slices.ContainsFunc(windows, func(w window) bool { return w.before > 0 || w.after > 0 }) {
		lateBias = onAxis(bias, 1, rank(x))
		bias = nil
	}
	var y node
	switch rank(x) {
	case 3:
		y = must(nodes.ConvTranspose1D(x, weight, bias, o.signals()))
	case 4:
		y = must(nodes.ConvTranspose2D(x, weight, bias, o.images()))
	default:
		y = must(nodes.ConvTranspose3D(x, weight, bias, o.volumes()))
	}
	for _, w := range windows {
		y = padOrCrop(y, w.axis, w.before, w.after)
	}
	return plus(y, lateBias)
}

// transposedWindows gives as margins what is cut off the whole transposed convolution. A negative one adds elements.
func (c *call) transposedWindows(x, weight node) []window {
	windows := c.kernelWindows(x, weight)
	extras, wanted := c.sizes("output_padding", len(windows), 0), c.ints("output_shape")
	require(len(wanted) == 0 || len(wanted) >= len(windows), "output_shape %v is too short", wanted)
	for i, w := range windows {
		total := extras[i] + w.extent() - w.stride
		if len(wanted) > 0 {
			total += w.stride*c.pinnedLength(x, w.axis) - wanted[len(wanted)-len(windows)+i]
		}
		if len(wanted) > 0 || w.padding != explicit {
			w = w.withMargins(max(total, 0))
			w.after += min(total, 0)
		}
		w.after -= extras[i]
		windows[i] = w
	}
	return windows
}

func columnsToImage(c *call) node {
	size, kernel := c.pinnedInts(1, "the image's size"), c.pinnedInts(2, "the block's size")
	if len(size) != 2 || len(kernel) != 2 {
		c.refuse("other than 2 dimensions")
	}
	windows := c.windows(kernel)
	var o nodes.FoldOptions
	for i, w := range windows {
		o.Kernel[i], o.Stride[i], o.Dilation[i] = w.kernel, w.stride, w.dilation
		o.Size[i] = w.before + size[i] + w.after
	}
	y := must(nodes.Fold(c.in(0), o))
	for _, w := range windows {
		y = padOrCrop(y, w.axis, -w.before, -w.after)
	}
	return y
}
