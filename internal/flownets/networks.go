// Package flownets defines FlowNetS and FlowNetC (Dosovitskiy et al., 2015), with the parameter
// names of FlowNetPytorch. The flownet command, the conformance cases and the benchmarks share them.
package flownets

import (
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// Flows maps two frames to flow/20 at five levels, from a quarter of their size
// down. Each call adds nodes, and all share one set of parameters.
type Flows = func(frame1, frame2 *graph.Node) []*graph.Node

// S is FlowNetS, the plain network, which sees both frames as six channels.
func S(*graph.Graph) Flows {
	stem := newStem()
	refine := newRefiner()
	return func(frame1, frame2 *graph.Node) []*graph.Node {
		return nn.Nodes(refine(stem(nn.Concat(1, nn.Of(frame1), nn.Of(frame2))))...)
	}
}

// C is FlowNetC, which applies the stem to each frame and correlates the results.
func C(*graph.Graph) Flows {
	stem := newStem()
	redirect := encoder("conv_redir", 32, 1, 1)
	refine := newRefiner()
	return func(frame1, frame2 *graph.Node) []*graph.Node {
		quarter, a := stem(nn.Of(frame1))
		_, b := stem(nn.Of(frame2))
		cost := a.Correlation(b, nodes.CorrelationOptions{Pad: 20, MaxDisplacement: 20, Stride2: 2})
		return nn.Nodes(refine(quarter, nn.Concat(1, a.Through(redirect), cost.Through(leaky)))...)
	}
}

var leaky = nn.LeakyReLU(0.1)

func encoder(name string, out, kernel, stride int) nn.Layer {
	return nn.Sequential{&nn.Conv2D{Name: name + ".0", Out: out, Kernel: kernel, Stride: stride, Padding: kernel / 2}, leaky}
}

func upsampler(name string, out int) nn.Layer {
	return &nn.Conv2D{Name: name, Out: out, Kernel: 4, Stride: 2, Padding: 1, Transposed: true, NoBias: true}
}

// newStem is the first three layers, which give features at a quarter and an eighth of the size.
func newStem() func(frames nn.Value) (quarter, eighth nn.Value) {
	toQuarter := nn.Sequential{encoder("conv1", 64, 7, 2), encoder("conv2", 128, 5, 2)}
	toEighth := encoder("conv3", 256, 5, 2)
	return func(frames nn.Value) (quarter, eighth nn.Value) {
		quarter = frames.Through(toQuarter)
		return quarter, quarter.Through(toEighth)
	}
}

// newRefiner is all that follows the stem: the encoder down to level 6, and the decoder back up to level 2.
func newRefiner() func(quarter, eighth nn.Value) []nn.Value {
	down := [...]nn.Layer{
		3: encoder("conv3_1", 256, 3, 1),
		4: nn.Sequential{encoder("conv4", 512, 3, 2), encoder("conv4_1", 512, 3, 1)},
		5: nn.Sequential{encoder("conv5", 512, 3, 2), encoder("conv5_1", 512, 3, 1)},
		6: nn.Sequential{encoder("conv6", 1024, 3, 2), encoder("conv6_1", 1024, 3, 1)},
	}
	var upFeatures, upFlow, head [len(down)]nn.Layer
	for level := 2; level <= 6; level++ {
		upFeatures[level] = nn.Sequential{upsampler(fmt.Sprintf("deconv%d.0", level), 16<<level), leaky}
		upFlow[level] = upsampler(fmt.Sprintf("upsampled_flow%d_to_%d", level+1, level), 2)
		head[level] = &nn.Conv2D{Name: fmt.Sprint("predict_flow", level), Out: 2, Kernel: 3, Padding: 1, NoBias: true}
	}
	return func(quarter, x nn.Value) []nn.Value {
		skips := [len(down)]nn.Value{2: quarter}
		for level := 3; level <= 6; level++ {
			x = x.Through(down[level])
			skips[level] = x
		}
		flows := []nn.Value{x.Through(head[6])}
		for level := 5; level >= 2; level-- {
			features := x.Through(upFeatures[level]).CropLike(skips[level])
			flow := flows[0].Through(upFlow[level]).CropLike(skips[level])
			x = nn.Concat(1, skips[level], features, flow)
			flows = append([]nn.Value{x.Through(head[level])}, flows...)
		}
		return flows
	}
}
