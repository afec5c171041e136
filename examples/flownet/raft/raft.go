// Package raft is RAFT (Teed and Deng, 2020), small and large, with the parameter names of the authors' checkpoints.
// Comments cite the paper's sections.
package raft

import (
	"math"

	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

const (
	// Stride is the number of pixels along a side of a cell, which is what the network computes on.
	Stride = 8
	// MinSide is the least height and width of an image: the pyramid's last level then has one cell.
	MinSide = Stride << (levels - 1)
	// Iterations is the number of updates that the authors train with.
	Iterations = 12

	levels = 4 // of the correlation pyramid
)

// Model is a network with its parameters.
type Model struct {
	features, context       nn.Layer
	hiddenSize, contextSize int
	radius                  int // of the look-up, in cells of each level
	update                  updateBlock
}

// Small is the network of 1.0 million parameters.
func Small() *Model {
	return &Model{
		features:   encoder("fnet", bottleneckBlock, instanceNorm, [3]int{32, 64, 96}, 128),
		context:    encoder("cnet", bottleneckBlock, noNorm, [3]int{32, 64, 96}, 96+64),
		hiddenSize: 96, contextSize: 64, radius: 3,
		update: smallUpdateBlock(),
	}
}

// Large is the network of 5.3 million parameters.
func Large() *Model {
	return &Model{
		features:   encoder("fnet", residualBlock, instanceNorm, [3]int{64, 96, 128}, 256),
		context:    encoder("cnet", residualBlock, batchNorm, [3]int{64, 96, 128}, 128+128),
		hiddenSize: 128, contextSize: 128, radius: 4,
		update: largeUpdateBlock(),
	}
}

// Flows returns the flow after each iteration, in pixels. The images are NCHW, in RGB from -1 to 1.
// Their sides are multiples of [Stride], and at least [MinSide].
func (m *Model) Flows(image1, image2 nn.Value, iterations int) (flows []nn.Value) {
	// 3.1, feature extraction.
	features1, features2 := image1.Through(m.features), image2.Through(m.features)
	parts := image1.Through(m.context).Split(1, m.hiddenSize, m.contextSize)
	hidden, context := parts[0].Tanh(), parts[1].ReLU()

	// 3.2, computing visual similarity.
	pyramid := newPyramid(features1, features2)

	// 3.3, iterative updates, from no motion.
	update := m.update.inContext(context, m.hiddenSize)
	cells := features1.PixelGrid()
	flow := cells.FullLike(0)
	for range iterations {
		flow = flow.StopGradient() // Only each update is trained, not the estimate that it starts from.
		correlation := pyramid.lookUp(cells.Add(flow), m.radius)
		var delta nn.Value
		hidden, delta = update(hidden, correlation, flow)
		flow = flow.Add(delta)
		flows = append(flows, m.update.upsample(flow, hidden))
	}
	return flows
}

// pyramid stands for the paper's pooled volumes of all pairs of cells. Pooling and the dot product are linear,
// so correlating with pooled features gives the same numbers, in memory that is linear in the pixels (3.2).
type pyramid struct {
	first  nn.Value
	second [levels]nn.Value
}

func newPyramid(features1, features2 nn.Value) pyramid {
	p := pyramid{first: features1}
	p.second[0] = features2
	for level := 1; level < levels; level++ {
		p.second[level] = p.second[level-1].AvgPool2D(nodes.PoolOptions{Kernel: [2]int{2, 2}})
	}
	return p
}

// lookUp correlates each cell of the first image with a window at every level, around its match in the second.
func (p pyramid) lookUp(matches nn.Value, radius int) nn.Value {
	channels := p.first.BuiltShape()[1]
	window := nodes.WindowCorrelationOptions{Radius: radius, Scale: 1 / math.Sqrt(float64(channels)), XMajor: true}
	var windows []nn.Value
	for level, second := range p.second {
		windows = append(windows, p.first.WindowCorrelation(second, matches.Div(1<<level), window))
	}
	return nn.Concat(1, windows...)
}

// Loss is the sum of each flow's mean absolute error, with weights that rise towards the last (3.4). valid has shape
// [N, 1, H, W], and is 1 where the truth is known, and 0 elsewhere. As in the authors' training, motions of 400 pixels or more do not count.
func Loss(flows []nn.Value, truth, valid nn.Value) nn.Value {
	const gamma, maxMotion = 0.8, 400
	valid = valid.Mul(truth.NormKeep(1).Less(maxMotion))
	var terms []nn.Value
	for i, flow := range flows {
		weight := math.Pow(gamma, float64(len(flows)-1-i))
		terms = append(terms, flow.Sub(truth).Abs().Mul(valid).Mean().Mul(weight))
	}
	return nn.Stack(0, terms...).Sum()
}
