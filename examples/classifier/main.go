// Command classifier trains a small residual network to tell shapes apart in noisy pictures, which it draws itself.
//
//	go run ./examples/classifier
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/optim"
)

func main() {
	steps := flag.Int("steps", 500, "the number of training steps")
	flag.Parse()
	log.SetFlags(0)
	if _, err := train(context.Background(), *steps, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// stage halves the pictures' size, and then refines its features.
func stage(channels int) nn.Layer {
	conv := func(name string, stride int) nn.Layer {
		return nn.Named(name, nn.Sequential{&nn.Conv2D{Out: channels, Kernel: 3, Stride: stride, Padding: 1, NoBias: true}, &nn.BatchNorm{}})
	}
	down, refine := conv("down", 2), conv("refine", 1)
	return nn.Forward(func(x nn.Value) nn.Value {
		x = x.Through(down).ReLU()
		return x.Add(x.Through(refine)).ReLU()
	})
}

// train returns the share of new pictures that the model then classifies rightly.
func train(ctx context.Context, steps int, out io.Writer) (accuracy float32, err error) {
	g := graph.New()
	pictures, labels := nn.Input(g, "pictures", tensor.Float32, 1, 1, side, side), nn.Input(g, "labels", tensor.Int32, 1)
	features := pictures.Through(nn.Named("stages", nn.Sequential{stage(16), stage(32), stage(64)})).Mean(2, 3)
	logits := features.Through(&nn.Linear{Name: "head", Out: len(shapes)})
	loss := logits.CrossEntropy(labels)
	right := logits.ArgMax(1).Equal(labels).Cast(tensor.Float32).Mean()

	summary, err := nn.Summary(logits)
	if err != nil {
		return 0, err
	}
	_, _ = fmt.Fprintln(out, summary)
	adam, err := optim.Minimise(loss.Node(), optim.Options{Rate: 5e-3, Schedule: optim.CosineDecay(steps)})
	if err != nil {
		return 0, err
	}
	m, err := exec.New(g)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	random := rand.New(rand.NewPCG(1, 0))
	batch := func(count int) exec.Feed {
		x, y := draw(count, random)
		return exec.Feed{pictures.Node(): x, labels.Node(): y}
	}
	for step := 1; step <= steps; step++ {
		results, err := m.Run(ctx, batch(32), loss.Node(), adam.Step)
		if err != nil {
			return 0, err
		}
		if step%50 == 0 {
			_, _ = fmt.Fprintf(out, "step %d: loss %.3f\n", step, results[0].ScalarValue())
		}
	}

	g.SetTraining(false)
	results, err := m.Run(ctx, batch(500), right.Node())
	if err != nil {
		return 0, err
	}
	accuracy = results[0].ScalarValue().(float32)
	_, err = fmt.Fprintf(out, "%.1f%% of 500 new pictures are right\n", 100*accuracy)
	return accuracy, err
}

const side = 24

// shapes says, for each class, whether a point lies in the shape of radius 1 around the origin.
var shapes = []func(x, y float64) bool{
	func(x, y float64) bool { return math.Hypot(x, y) < 1 },                         // a disc
	func(x, y float64) bool { return math.Abs(math.Hypot(x, y)-0.8) < 0.2 },         // a ring
	func(x, y float64) bool { return y > -0.5 && y < 1-math.Sqrt(3)*math.Abs(x) },   // a triangle
	func(x, y float64) bool { return min(x*x, y*y) < 0.04 && math.Hypot(x, y) < 1 }, // a cross
}

// draw makes pictures of shapes at random places, sizes and angles, and their classes.
func draw(count int, random *rand.Rand) (pictures, labels tensor.Tensor) {
	pixels, classes := make([]float32, count*side*side), make([]int32, count)
	for n := range classes {
		classes[n] = random.Int32N(int32(len(shapes)))
		centreX, centreY, radius := 8+8*random.Float64(), 8+8*random.Float64(), 5+3*random.Float64()
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		for i := range side * side {
			x, y := (float64(i%side)-centreX)/radius, (float64(i/side)-centreY)/radius
			value := 0.3 * random.NormFloat64()
			if shapes[classes[n]](cos*x-sin*y, sin*x+cos*y) {
				value++
			}
			pixels[n*side*side+i] = float32(value)
		}
	}
	return tensor.New(tensor.WithShape(count, 1, side, side), tensor.WithBacking(pixels)), tensor.New(tensor.WithShape(count), tensor.WithBacking(classes))
}
