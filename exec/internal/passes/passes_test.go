package passes

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gotest.tools/v3/golden"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// simple is a device of someone else's, which knows nothing of loops, epilogues or windows.
type simple struct{ cpu.Device }

func (d simple) Compile(r device.Request) (device.Kernel, error) {
	switch r.Primitive.(type) {
	case ir.Loop, ir.Epilogue, ir.Strided, ir.EmbedSum:
		return nil, device.Decline("it is simple")
	}
	return d.Device.Compile(r)
}

// withNorms accepts norms whole.
type withNorms struct{ cpu.Device }

func (withNorms) Compile(device.Request) (device.Kernel, error) { return nil, nil }

// compiler takes whole partitions, and has no square root.
type compiler struct{ cpu.Device }

func (compiler) Fuse(*ir.Program, device.Precision) (device.Kernel, error) { return nil, nil }

func (compiler) Compile(r device.Request) (device.Kernel, error) {
	if r.Primitive == ir.Sqrt {
		return nil, device.Decline("it has no square root")
	}
	return nil, nil
}

// builder writes a program of float32 values for one device.
type builder struct {
	ir.Program
	device string
}

type value = *ir.Value

func (b *builder) add(p ir.Primitive, shape ir.Shape, operands ...value) value {
	return b.Append(ir.Origin{Device: b.device}, p, ir.Type{Shape: shape}, operands...)
}

func (b *builder) input(shape ...int) value { return b.add(ir.Input{Slot: len(b.Values)}, shape) }

func (b *builder) constant(number float64) value {
	return b.add(ir.Literal{Data: ir.TensorOf(ir.Type{}, number).Data}, nil)
}

// apply gives the result its first operand's shape.
func (b *builder) apply(p ir.Primitive, operands ...value) value {
	return b.add(p, operands[0].Type.Shape, operands...)
}

// conv has a kernel of one pixel.
func (b *builder) conv(x value, layout ir.Layout, channels int) value {
	im := layout.Images(x.Type.Shape)
	weight := b.input(channels, im.C, 1, 1)
	im.C = channels
	return b.add(ir.Conv{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: 1, Layout: layout}, layout.Shape(im), x, weight)
}

// rows places a matrix at that row of another.
func rows(start int) ir.Box { return ir.Box{Start: []int{start, 0}, Step: []int{1, 1}} }

func (b *builder) step(parameter, gradient value) value {
	rate := b.Append(ir.Origin{Device: b.device}, ir.Input{Slot: len(b.Values)}, ir.Type{DType: ir.Float64})
	update := b.add(ir.SGD{}, nil, parameter, gradient, rate, rate)
	update.Origin.Op = op.Update{Update: ir.SGD{}}
	return update
}

func twoResultsOfANorm(b *builder) []value {
	norm, operands := ir.Norm{Axes: []int{1}, Epsilon: 1}, []value{b.input(4, 8), b.input(8), b.constant(0)}
	return []value{
		b.add(ir.ResultOf{Of: norm}, ir.Shape{4, 8}, operands...),
		b.add(ir.ResultOf{Of: norm, Index: ir.NormVariance}, ir.Shape{4, 1}, operands...),
	}
}

func gateAndBiasGradient(b *builder) []value {
	gated := b.apply(ir.Gate{Slope: 0.1}, b.input(64, 16), b.input(64, 16))
	return []value{gated, b.add(ir.Reduce{Fold: ir.Add}, ir.Shape{16}, gated)}
}

func residualConvolution(b *builder) []value {
	x := b.input(1, 4, 4, 16)
	return []value{b.apply(ir.Add, b.conv(x, ir.NHWC, 16), x)}
}

func joinedConvolutions(b *builder) []value {
	x := b.input(1, 4, 4, 16)
	joined := b.add(ir.Concat{Axis: 3}, ir.Shape{1, 4, 4, 64}, b.conv(x, ir.NHWC, 16), x, b.conv(x, ir.NHWC, 32))
	return []value{b.conv(joined, ir.NHWC, 8)}
}

func overlappingSliceGradients(b *builder) []value {
	embed := func(start int) value { return b.add(ir.Embed{Box: rows(start)}, ir.Shape{4, 8}, b.input(2, 8)) }
	return []value{b.apply(ir.Add, b.apply(ir.Add, b.apply(ir.Add, embed(0), embed(1)), b.input(4, 8)), embed(2))}
}

// examples has small programs for each pass, named "pass: what it shows", with "on" and a device where that is not the CPU.
var examples = map[string]func(*builder) []value{
	"detach updates: the result is a constant": func(b *builder) []value {
		x := b.input(4)
		b.apply(ir.Exp, x)
		return []value{b.add(ir.Join{}, nil, b.add(ir.Assign{}, nil, x, b.input(4)))}
	},
	"remove empty values: a sum of nothing": func(b *builder) []value {
		return []value{b.add(ir.Reduce{Fold: ir.Add}, ir.Shape{3}, b.apply(ir.Exp, b.input(0, 3)))}
	},
	"simplify: identities, constants and equal values": func(b *builder) []value {
		x, swap := b.input(2, 3), ir.Transpose{Order: []int{1, 0}}
		same := b.apply(ir.Mul, b.add(swap, ir.Shape{2, 3}, b.add(swap, ir.Shape{3, 2}, x)), b.constant(1))
		five := b.add(ir.Broadcast{}, ir.Shape{2, 3}, b.apply(ir.Add, b.constant(2), b.constant(3)))
		return []value{b.apply(ir.Sub, b.apply(ir.Exp, x), five), b.apply(ir.Exp, same)}
	},
	"ask compilers: parts on compiler": twoResultsOfANorm,
	"assign layouts: a convolution and what follows": func(b *builder) []value {
		return []value{b.apply(ir.Tanh, b.conv(b.input(1, 3, 4, 5), ir.NCHW, 8))}
	},
	"assign layouts: through a reshape": func(b *builder) []value {
		groups := b.add(ir.Reshape{}, ir.Shape{2, 2, 80}, b.conv(b.input(2, 3, 4, 5), ir.NCHW, 8))
		return []value{b.add(ir.Reduce{Fold: ir.Add}, ir.Shape{2, 2, 1}, groups)}
	},
	"expand composites: parts":                           twoResultsOfANorm,
	"expand composites: whole on withNorms":              twoResultsOfANorm,
	"merge gradients of slices: that overlap":            overlappingSliceGradients,
	"merge gradients of slices: left as parts on simple": overlappingSliceGradients,
	"merge gradients of slices: of a split": func(b *builder) []value {
		embed := func(start int) value { return b.add(ir.Embed{Box: rows(start)}, ir.Shape{4, 8}, b.input(2, 8)) }
		return []value{b.apply(ir.Add, embed(2), embed(0))}
	},
	"fuse biases: and a leaky ReLU": func(b *builder) []value {
		sum := b.apply(ir.Add, b.conv(b.input(1, 4, 4, 3), ir.NHWC, 8), b.input(8))
		return []value{b.apply(ir.Gate{Slope: 0.1}, sum, sum)}
	},
	"own outputs: an input, and a value twice": func(b *builder) []value {
		x := b.input(4)
		y := b.apply(ir.Exp, x)
		return []value{x, y, y}
	},
	"order updates: a swap": func(b *builder) []value {
		x, y := b.input(4), b.input(4)
		b.add(ir.Assign{}, nil, x, y)
		b.add(ir.Assign{}, nil, y, x)
		return []value{b.apply(ir.Exp, x)}
	},
	"fuse loops: a gate and a bias's gradient": gateAndBiasGradient,
	"fuse loops: left as parts on simple":      gateAndBiasGradient,
	"fuse loops: not around another kernel": func(b *builder) []value {
		x := b.apply(ir.Neg, b.apply(ir.Exp, b.input(4, 8)))
		return []value{b.apply(ir.Tanh, b.apply(ir.Add, x, b.apply(ir.Softmax{Axis: 1}, x)))}
	},
	"fuse epilogues: a residual":         residualConvolution,
	"fuse epilogues: declined on simple": residualConvolution,
	"make views: a concatenation":        joinedConvolutions,
	"make views: declined on simple":     joinedConvolutions,
	"make views: a split into heads": func(b *builder) []value {
		toHeads, x := ir.Transpose{Order: []int{1, 0, 2}}, b.input(6, 4, 16)
		part := func(start int) value {
			crop := ir.Crop{Box: ir.Box{Start: []int{0, start, 0}, Step: []int{1, 1, 1}}}
			return b.add(toHeads, ir.Shape{2, 6, 16}, b.add(crop, ir.Shape{6, 2, 16}, x))
		}
		scores := b.add(ir.MatMul{Transpose: [2]bool{false, true}}, ir.Shape{2, 6, 6}, part(0), part(2))
		return []value{b.add(toHeads, ir.Shape{6, 2, 6}, scores)}
	},
	"repeat concatenations: for a late use": func(b *builder) []value {
		x := b.input(2)
		joined := b.add(ir.Concat{}, ir.Shape{4}, x, x)
		y := joined
		for range idleSteps + 2 {
			y = b.apply(ir.Exp, y)
		}
		return []value{b.apply(ir.Mul, y, joined)}
	},
	"hasten updates: up to its gradient": func(b *builder) []value {
		parameter := b.input(4)
		gradient := b.apply(ir.Exp, parameter)
		later := b.apply(ir.Tanh, gradient)
		b.step(parameter, gradient)
		return []value{later}
	},
}

// After a change that is meant, go test ./exec/internal/passes -update writes the dumps again.
func TestEachPassGivesItsGoldenDump(t *testing.T) {
	named := map[string]device.Device{partition.Host: cpu.Device{}, "simple": simple{}, "withNorms": withNorms{}, "compiler": compiler{}}
	dump := func(p *ir.Program) string { return regexp.MustCompile(`  # .*`).ReplaceAllString(p.String(), "") }
	shown := map[string]bool{}
	for name, build := range examples {
		t.Run(name, func(t *testing.T) {
			b, devices := &builder{device: partition.Host}, &partition.Devices{Named: named}
			if _, other, found := strings.Cut(name, " on "); found {
				b.device = other
			}
			b.Outputs = build(b)
			require.NoError(t, b.Verify())
			passName, _, _ := strings.Cut(name, ":")
			shown[passName] = true
			pass := slices.DeleteFunc(All(devices), func(p Pass) bool { return p.Name != passName })[:1]

			text := "before\n" + dump(&b.Program)
			after, err := Run(&b.Program, pass, func(string, *ir.Program) {})
			require.NoError(t, err)
			text += "\nafter\n" + dump(after)
			for _, declined := range devices.Declined {
				text += declined.Value.Primitive.Name() + " " + declined.Reason.Error() + "\n"
			}
			golden.Assert(t, text, strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(name, "_"), "_")+".txt")
		})
	}
	for _, pass := range All(nil) {
		require.True(t, shown[pass.Name], "no example shows the pass %q", pass.Name)
	}
}
