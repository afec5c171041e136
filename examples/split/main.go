// Command split trains one small model whose parts run on different devices, and prints the plan.
//
//	go run ./examples/split -features cuda -matching cpu -head cuda -dot plan.dot
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// devices says where each part of the model runs.
type devices struct{ features, matching, head string }

func main() {
	var on devices
	flag.StringVar(&on.features, "features", "cuda", "the `device` that finds each frame's features")
	flag.StringVar(&on.matching, "matching", "cpu", "the `device` that correlates them")
	flag.StringVar(&on.head, "head", "cuda", "the `device` that turns that into flow")
	dot := flag.String("dot", "", "a `file` for the plan, in Graphviz's language")
	flag.Parse()
	log.SetFlags(0)
	placement, err := train(on, os.Stdout)
	if err == nil && *dot != "" {
		err = draw(placement, *dot)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// build returns the loss of a model that looks at noise, and at the same noise two pixels to the right.
func build(g *graph.Graph, on devices) (loss *graph.Node) {
	scene := nn.Of(g.Leaf(graph.Input, "scene", graph.Normal(1), tensor.Float32, 2, 3, 16, 18))
	a, b := scene.Slice(3, 2, 18), scene.Slice(3, 0, 16)
	truth := scene.Const([]float64{2, 0}, 1, 2, 1, 1)

	var cost, flow nn.Value
	g.On(on.features, func() {
		features := nn.Sequential{&nn.Conv2D{Name: "features", Out: 8, Kernel: 3, Padding: 1}, nn.LeakyReLU(0.1)}
		a, b = a.Through(features), b.Through(features)
	})
	g.On(on.matching, func() {
		cost = a.Correlation(b, nodes.CorrelationOptions{Pad: 2, MaxDisplacement: 2})
	})
	g.On(on.head, func() { flow = cost.Through(&nn.Conv2D{Name: "head", Out: 2, Kernel: 3, Padding: 1}) })
	// Nothing else needs placing. The loss runs where the flow is, a gradient where its node is, and an update where its parameter is.
	return flow.EndPointError(truth.BroadcastLike(flow), nodes.EndPointOptions{}).Node()
}

func train(on devices, out io.Writer) (placement *exec.Placement, err error) {
	g := graph.New()
	loss := build(g, on)
	adam, err := optim.Minimise(loss, optim.Options{Rate: 0.01})
	if err != nil {
		return nil, err
	}
	m, err := exec.New(g)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if placement, err = m.Placement(nil, loss, adam.Step); err != nil {
		return nil, err
	}
	if _, err := fmt.Fprint(out, placement); err != nil {
		return nil, err
	}
	for step := range 10 {
		results, err := m.Run(context.Background(), nil, loss, adam.Step)
		if err != nil {
			return nil, err
		}
		if _, err := fmt.Fprintf(out, "step %d: error %.2f pixels\n", step, results[0].ScalarValue()); err != nil {
			return nil, err
		}
	}
	return placement, nil
}

func draw(placement *exec.Placement, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(placement.WriteDOT(file), file.Close())
}
