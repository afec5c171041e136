package examples

import (
	"context"
	"fmt"
	"strings"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

type block struct{ conv1, norm1, conv2, norm2 nn.Layer }

func newBlock(channels int) nn.Layer {
	b := block{
		conv1: &nn.Conv2D{Name: "conv1", Out: channels, Kernel: 3, Padding: 1}, norm1: &nn.BatchNorm{Name: "norm1"},
		conv2: &nn.Conv2D{Name: "conv2", Out: channels, Kernel: 3, Padding: 1}, norm2: &nn.BatchNorm{Name: "norm2"},
	}
	return nn.Forward(b.forward)
}

func (b block) forward(x nn.Value) nn.Value {
	y := x.Through(b.conv1, b.norm1).ReLU().Through(b.conv2, b.norm2)
	return x.Add(y).ReLU()
}

func Example_layers() {
	g := graph.New()
	images := nn.Input(g, "images", tensor.Float32, 1, 2, 32, 32)
	encoder := nn.Named("encoder", nn.Sequential{&nn.Conv2D{Out: 3, KernelHW: [2]int{1, 2}}, &nn.BatchNorm{}, newBlock(3)})
	features := images.Through(encoder) // its parameters are encoder.0.weight, …, encoder.2.conv1.weight, …
	check(features.Err())

	tokens := features.Reshape(features.Shape()[:2], -1).Transpose(0, 2, 1) // [batch, pixels, channels]
	mean := tokens.Sum(1).Div(tokens.Size(1))

	check(nn.Freeze(g, "encoder.0"))
	check(g.SetLayerTraining("encoder.1", false))

	const path = "../../pytorch/testdata/zip.pth"
	report, err := nn.Load(g, path, nn.LoadOptions{
		Prefix:  "model.",
		Rename:  func(name string) string { return "encoder." + name },
		Partial: true,
	})
	check(err)
	text := report.String() // what was loaded, is missing, has another shape, or was not used

	result, err := exec.Eval(mean.Node(), exec.Feed{images.Node(): testkit.Random[float32](1, 5, 2, 7, 9)})
	check(err)
	fmt.Println(result.Shape(), g.Params()[2].Name(), strings.Split(text, "\n")[0])
	// Output: (5, 3) encoder.2.conv1.weight loaded 6 tensors
}

func Example_flow() {
	ctx, images := context.Background(), testkit.Random[float32](1, 2, 3, 24, 32)
	motion := tensor.Ones(tensor.Float32, 2, 2, 24, 32)

	g := graph.New()
	a := nn.Input(g, "frame1", tensor.Float32, 4, 3, 64, 64) // any batch and image size can be fed
	b := nn.Input(g, "frame2", tensor.Float32, 4, 3, 64, 64)
	truth := nn.Input(g, "truth", tensor.Float32, 4, 2, 64, 64)

	features := nn.Named("features", nn.Sequential{&nn.Conv2D{Out: 16, Kernel: 3, Padding: 1}, nn.ReLU(), nn.MaxPool(2)})
	head := &nn.Conv2D{Name: "head", Out: 2, Kernel: 3, Padding: 1}
	cost := a.Through(features).Correlation(b.Through(features), nodes.CorrelationOptions{Pad: 4, MaxDisplacement: 4})
	flow := cost.Through(head).Interpolate(nodes.InterpolateOptions{Method: nodes.Bilinear, Like: a.Node()})
	loss := flow.Sub(truth).Abs().Mean()

	adam, err := optim.Minimise(loss.Node(), optim.Options{Rate: 1e-3}) // any error from above arrives here
	check(err)
	m, err := exec.New(g)
	check(err)
	feed := exec.Feed{a.Node(): images, b.Node(): images, truth.Node(): motion}
	out, err := m.Run(ctx, feed, loss.Node(), flow.Node(), adam.Step)
	check(err)

	after, err := m.Run(ctx, feed, loss.Node())
	check(err)
	fmt.Println(out[1].Shape(), after[0].ScalarValue().(float32) < out[0].ScalarValue().(float32))
	// Output: (2, 2, 24, 32) true
}
