package raft

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
)

// norm makes a normalisation with a name.
type norm func(name string) nn.Layer

func instanceNorm(name string) nn.Layer { return &nn.InstanceNorm{Name: name} }
func batchNorm(name string) nn.Layer    { return &nn.BatchNorm{Name: name} }
func noNorm(string) nn.Layer            { return nn.Sequential{} }

// block makes a unit of an encoder.
type block func(n norm, out, stride int) nn.Layer

// encoder maps an image to features on cells, by two blocks at each of 1/2, 1/4 and 1/8 of its size (3.1).
func encoder(name string, unit block, n norm, widths [3]int, out int) nn.Layer {
	layers := nn.Sequential{encoderConv("conv1", widths[0], 7, 2), n("norm1"), nn.ReLU()}
	for i, stride := range []int{1, 2, 2} {
		layers = append(layers, nn.Named(fmt.Sprint("layer", i+1), nn.Sequential{unit(n, widths[i], stride), unit(n, widths[i], 1)}))
	}
	return nn.Named(name, append(layers, encoderConv("conv2", out, 1, 1)))
}

func residualBlock(n norm, out, stride int) nn.Layer {
	return withShortcut(n, out, stride, nn.Sequential{
		encoderConv("conv1", out, 3, stride), n("norm1"), nn.ReLU(),
		encoderConv("conv2", out, 3, 1), n("norm2"), nn.ReLU(),
	})
}

func bottleneckBlock(n norm, out, stride int) nn.Layer {
	return withShortcut(n, out, stride, nn.Sequential{
		encoderConv("conv1", out/4, 1, 1), n("norm1"), nn.ReLU(),
		encoderConv("conv2", out/4, 3, stride), n("norm2"), nn.ReLU(),
		encoderConv("conv3", out, 1, 1), n("norm3"), nn.ReLU(),
	})
}

// withShortcut adds a block's input to what its body makes of it.
func withShortcut(n norm, out, stride int, body nn.Layer) nn.Layer {
	var shortcut nn.Layer = nn.Sequential{}
	if stride > 1 {
		shortcut = nn.Named("downsample", nn.Sequential{encoderConv("", out, 1, stride), n("")})
	}
	return nn.Forward(func(x nn.Value) nn.Value { return x.Through(body).Add(x.Through(shortcut)).ReLU() })
}

func encoderConv(name string, out, kernel, stride int) nn.Layer {
	return &nn.Conv2D{Name: name, Out: out, Kernel: kernel, Stride: stride, Padding: kernel / 2, Init: heByFanOut}
}

// heByFanOut is [graph.He] with the number of outputs that an input reaches in place of the inputs that an output reads.
func heByFanOut(weight ir.Tensor, random *rand.Rand) error {
	fanOut := weight.Shape.Size() / weight.Shape[1]
	return graph.Normal(math.Sqrt(2/float64(fanOut)))(weight, random)
}
