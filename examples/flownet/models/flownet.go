package models

import (
	"fmt"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

// FlowNetS is the plain network of Dosovitskiy et al. (2015), with the parameter names of
// FlowNetPytorch. It returns flow/20 at five levels, from a quarter of the frames' size down.
func FlowNetS(g *graph.Graph, frame1, frame2 *graph.Node) []*graph.Node {
	quarter, eighth := newStem().apply(g.Try(nodes.Concat(1, frame1, frame2)))
	return refine(g, quarter, eighth)
}

// FlowNetC is [FlowNetS] with one stem for each frame, and a correlation between the two.
func FlowNetC(g *graph.Graph, frame1, frame2 *graph.Node) []*graph.Node {
	shared := newStem()
	quarter, a := shared.apply(frame1)
	_, b := shared.apply(frame2)
	cost := g.Try(nodes.Correlation(a, b, nodes.CorrelationOptions{Pad: 20, MaxDisplacement: 20, Stride2: 2}))
	return refine(g, quarter, g.Try(nodes.Concat(1, encoder("conv_redir", 32, 1, 1).Apply(a), leaky.Apply(cost))))
}

var leaky = nn.LeakyReLU(0.1)

func encoder(name string, out, kernel, stride int) nn.Layer {
	return nn.Sequential{&nn.Conv2D{Name: name + ".0", Out: out, Kernel: kernel, Stride: stride, Padding: kernel / 2}, leaky}
}

type stem struct{ toQuarter, toEighth nn.Layer }

func newStem() stem {
	return stem{nn.Sequential{encoder("conv1", 64, 7, 2), encoder("conv2", 128, 5, 2)}, encoder("conv3", 256, 5, 2)}
}

func (s stem) apply(x *graph.Node) (quarter, eighth *graph.Node) {
	quarter = s.toQuarter.Apply(x)
	return quarter, s.toEighth.Apply(quarter)
}

// refine is all that follows the stem: the encoder down to level 6, and the decoder back up to level 2.
func refine(g *graph.Graph, quarter, x *graph.Node) []*graph.Node {
	skips := map[int]*graph.Node{2: quarter, 3: encoder("conv3_1", 256, 3, 1).Apply(x)}
	for i, width := range []int{512, 512, 1024} {
		name := fmt.Sprint("conv", 4+i)
		skips[4+i] = nn.Sequential{encoder(name, width, 3, 2), encoder(name+"_1", width, 3, 1)}.Apply(skips[3+i])
	}
	double := func(name string, out int) nn.Layer {
		return &nn.Conv2D{Name: name, Out: out, Kernel: 4, Stride: 2, Padding: 1, Transposed: true, NoBias: true}
	}
	var flows []*graph.Node
	for level := 6; level >= 2; level-- {
		if skip := skips[level]; level == 6 {
			x = skip
		} else {
			features := leaky.Apply(double(fmt.Sprintf("deconv%d.0", level), 16<<level).Apply(x))
			flow := double(fmt.Sprintf("upsampled_flow%d_to_%d", level+1, level), 2).Apply(flows[0])
			x = g.Try(nodes.Concat(1, skip, g.Try(nodes.CropLike(features, skip)), g.Try(nodes.CropLike(flow, skip))))
		}
		head := &nn.Conv2D{Name: fmt.Sprint("predict_flow", level), Out: 2, Kernel: 3, Padding: 1, NoBias: true}
		flows = append([]*graph.Node{head.Apply(x)}, flows...)
	}
	return flows
}

// MultiScaleLoss is FlowNet's: the end-point error at each level against the
// pooled target, summed over pixels, weighted, and averaged over the batch.
func MultiScaleLoss(g *graph.Graph, flows []*graph.Node, target *graph.Node) *graph.Node {
	var terms []*graph.Node
	for i, weight := range []float64{0.005, 0.01, 0.02, 0.08, 0.32} {
		miss := g.Try(nodes.Sub(flows[i], g.Try(nodes.AvgPool2D(target, nodes.PoolOptions{Like: flows[i]}))))
		distance := g.Try(nodes.Norm(miss, nodes.ReduceOptions{Axes: []int{1}}))
		perPair := g.Try(nodes.Sum(distance, nodes.ReduceOptions{Axes: []int{1, 2}}))
		terms = append(terms, g.Try(nodes.Scale(g.Try(nodes.Mean(perPair, nodes.ReduceOptions{})), weight)))
	}
	return sum(g, terms)
}

func sum(g *graph.Graph, terms []*graph.Node) *graph.Node {
	total := terms[0]
	for _, term := range terms[1:] {
		total = g.Try(nodes.Add(total, term))
	}
	return total
}
