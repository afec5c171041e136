package raft

import (
	"math"
	"math/rand/v2"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// updateBlock is the paper's update operator (3.3).
type updateBlock struct {
	motion   motionEncoder
	gates    []gateShape // for each GRU in turn
	flowHead nn.Layer
	mask     nn.Layer // nil if flow is upsampled bilinearly
}

func smallUpdateBlock() updateBlock {
	return updateBlock{
		motion: motionEncoder{
			correlation: nn.Sequential{conv("convc1", 96, 1, 1), nn.ReLU()},
			flow:        nn.Sequential{conv("convf1", 64, 7, 7), nn.ReLU(), conv("convf2", 32, 3, 3), nn.ReLU()},
			both:        nn.Sequential{conv("conv", 80, 3, 3), nn.ReLU()},
		},
		gates:    []gateShape{{kernel: [2]int{3, 3}}},
		flowHead: flowHead(128),
	}
}

func largeUpdateBlock() updateBlock {
	return updateBlock{
		motion: motionEncoder{
			correlation: nn.Sequential{conv("convc1", 256, 1, 1), nn.ReLU(), conv("convc2", 192, 3, 3), nn.ReLU()},
			flow:        nn.Sequential{conv("convf1", 128, 7, 7), nn.ReLU(), conv("convf2", 64, 3, 3), nn.ReLU()},
			both:        nn.Sequential{conv("conv", 126, 3, 3), nn.ReLU()},
		},
		gates:    []gateShape{{"1", [2]int{1, 5}}, {"2", [2]int{5, 1}}},
		flowHead: flowHead(256),
		mask:     nn.Named("mask", nn.Sequential{conv("", 256, 3, 3), nn.ReLU(), conv("", 9*Stride*Stride, 1, 1)}),
	}
}

func flowHead(width int) nn.Layer {
	return nn.Named("flow_head", nn.Sequential{conv("conv1", width, 3, 3), nn.ReLU(), conv("conv2", 2, 3, 3)})
}

// updateFunc returns the next hidden state, and the change of the flow.
type updateFunc func(hidden, correlation, flow nn.Value) (nextHidden, delta nn.Value)

// inContext returns the operator for one image's context, which all iterations share.
func (u updateBlock) inContext(context nn.Value, hiddenSize int) updateFunc {
	var grus []convGRU
	for _, shape := range u.gates {
		grus = append(grus, newConvGRU(context, hiddenSize, shape))
	}
	return func(hidden, correlation, flow nn.Value) (nextHidden, delta nn.Value) {
		defer hidden.Scope("update_block").End()
		motion := u.motion.forward(correlation, flow)
		for _, gru := range grus {
			hidden = gru.forward(hidden, motion)
		}
		return hidden, hidden.Through(u.flowHead)
	}
}

// upsample takes flow from cells to pixels. With a mask, a pixel's flow is a convex combination of that of the 3×3 cells around it.
func (u updateBlock) upsample(flow, hidden nn.Value) nn.Value {
	defer hidden.Scope("update_block").End()
	flow = flow.Mul(Stride)
	if u.mask == nil {
		return flow.Interpolate(nodes.InterpolateOptions{Method: nodes.Bilinear, Scale: [2]float64{Stride, Stride}, AlignCorners: true})
	}
	const pixels = Stride * Stride // in a cell
	batch, cells := flow.Size(0), flow.Shape()[2:]
	weights := hidden.Through(u.mask).Mul(0.25).Reshape(batch, 1, 9, pixels, cells).Softmax(2)
	neighbours := flow.Unfold(nodes.PatchOptions{Kernel: [2]int{3, 3}, Padding: [2]int{1, 1}}).Reshape(batch, 2, 9, 1, cells)
	return weights.Mul(neighbours).Sum(2).Reshape(batch, 2*pixels, cells).PixelShuffle(Stride)
}

// motionEncoder makes features of the correlation and of the flow.
type motionEncoder struct{ correlation, flow, both nn.Layer }

func (e motionEncoder) forward(correlation, flow nn.Value) nn.Value {
	defer flow.Scope("encoder").End()
	features := nn.Concat(1, correlation.Through(e.correlation), flow.Through(e.flow)).Through(e.both)
	return nn.Concat(1, features, flow)
}

// conv is a convolution that keeps the size.
func conv(name string, out, height, width int) nn.Layer {
	return &nn.Conv2D{Name: name, Out: out, KernelHW: [2]int{height, width}, PaddingHW: [2]int{height / 2, width / 2}, Init: uniformByFanIn}
}

// uniformByFanIn is PyTorch's default for a convolution. Its small weights keep the first updates small.
func uniformByFanIn(weight ir.Tensor, random *rand.Rand) error {
	limit := 1 / math.Sqrt(float64(weight.Shape[1:].Size()))
	return graph.Uniform(-limit, limit)(weight, random)
}
