package examples

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example_model() {
	ctx, images := context.Background(), testkit.Random[float32](1, 2, 3, 24, 32)
	motion := tensor.Ones(tensor.Float32, 2, 2, 24, 32)

	g := graph.New()
	a := g.Input("frame1", tensor.Float32, 4, 3, 64, 64) // any batch and image size can be fed
	b := g.Input("frame2", tensor.Float32, 4, 3, 64, 64)
	truth := g.Input("truth", tensor.Float32, 4, 2, 64, 64)

	features := nn.Sequential{&nn.Conv2D{Name: "conv", Out: 16, Kernel: 3, Padding: 1}, nn.ReLU(), nn.MaxPool(2)}
	head := &nn.Conv2D{Name: "head", Out: 2, Kernel: 3, Padding: 1}
	cost := g.Try(nodes.Correlation(features.Apply(a), features.Apply(b), nodes.CorrelationOptions{Pad: 4, MaxDisplacement: 4}))
	flow := g.Try(nodes.Interpolate(head.Apply(cost), nodes.InterpolateOptions{Method: nodes.Bilinear, Like: a}))
	loss := g.Try(nodes.EndPointError(flow, truth, nodes.EndPointOptions{}))

	adam, err := optim.Minimise(loss, optim.Options{Rate: 1e-3}) // any error from above arrives here
	check(err)
	m, err := exec.New(g)
	check(err)
	out, err := m.Run(ctx, exec.Feed{a: images, b: images, truth: motion}, loss, flow, adam.Step)
	check(err)

	after, err := m.Run(ctx, exec.Feed{a: images, b: images, truth: motion}, loss)
	check(err)
	fmt.Println(out[1].Shape(), after[0].ScalarValue().(float32) < out[0].ScalarValue().(float32))
	// Output: (2, 2, 24, 32) true
}

func Example_optimiser() {
	g := graph.New()
	backbone, head := &nn.Linear{Name: "backbone", Out: 4}, &nn.Linear{Name: "head", Out: 1}
	x := g.InputOf("x", testkit.Random[float32](1, 8, 3))
	loss := g.Try(nodes.Norm(head.Apply(backbone.Apply(x)), nodes.ReduceOptions{}))

	check(g.Freeze(backbone.Bias))
	o, err := optim.Minimise(loss, optim.Options{
		Method:     optim.AdamW{Beta2: 0.99},
		Rate:       1e-3,
		Decay:      0.01,
		Groups:     []optim.Group{{Params: []*graph.Node{backbone.Weight}, Rate: 1e-5}},
		Schedule:   optim.WarmUp(100).Times(optim.CosineDecay(10_000)),
		ClipNorm:   1,
		Accumulate: 4,
	})
	check(err)

	m, err := exec.New(g)
	check(err)
	results := exec.Into{o.Step: nil, loss: nil} // the first run allocates these, and the others fill them
	for range 8 {
		check(m.RunInto(context.Background(), nil, results))
	}

	fmt.Println(o.Steps.Value())
	// Output: 2
}
