package main

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

var must = G.Must

// stock builds with Gorgonia's API alone.
type stock struct {
	*G.ExprGraph
	weights G.Nodes
}

func (s *stock) input(shape ...int) *G.Node {
	return G.NewTensor(s.ExprGraph, G.Float32, len(shape), G.WithShape(shape...), G.WithName(fmt.Sprint(len(s.AllNodes()))), G.WithInit(G.GlorotN(1)))
}

func (s *stock) weight(shape ...int) *G.Node {
	s.weights = append(s.weights, s.input(shape...))
	return s.weights[len(s.weights)-1]
}

// stage is a 3×3 convolution, a ReLU and a 2×2 max pool.
func (s *stock) stage(x *G.Node, channels int) *G.Node {
	one, two := []int{1, 1}, []int{2, 2}
	x = must(G.Rectify(must(G.Conv2d(x, s.weight(channels, x.Shape()[1], 3, 3), tensor.Shape{3, 3}, one, one, one))))
	return must(G.MaxPool2D(x, two, []int{0, 0}, two))
}

// bothMachines times a training step, with the stock Adam solver, before and after the one-line change.
func bothMachines(b *testing.B, model func(*stock) (prediction *G.Node)) {
	for _, machine := range []string{"tape", "eddy"} {
		b.Run(machine, func(b *testing.B) {
			s := &stock{ExprGraph: G.NewGraph()}
			prediction := model(s)
			cost := must(G.Mean(must(G.Square(must(G.Sub(prediction, s.input(prediction.Shape()...)))))))
			_, err := G.Grad(cost, s.weights...)
			require.NoError(b, err)
			var vm G.VM = exec.NewVM(s.ExprGraph, G.BindDualValues(s.weights...))
			if machine == "tape" {
				vm = G.NewTapeMachine(s.ExprGraph, G.BindDualValues(s.weights...))
			}
			solver := G.NewAdamSolver()
			step := func() {
				require.NoError(b, vm.RunAll())
				require.NoError(b, solver.Step(G.NodesToValueGrads(s.weights)))
				vm.Reset()
			}
			step() // The first step compiles.
			for b.Loop() {
				step()
			}
		})
	}
}

// BenchmarkConvnet is three convolutions and a classifier, on 64 colour images of 32×32.
func BenchmarkConvnet(b *testing.B) {
	bothMachines(b, func(s *stock) *G.Node {
		x := s.stage(s.stage(s.stage(s.input(64, 3, 32, 32), 32), 64), 128)
		return must(G.SoftMax(must(G.Mul(must(G.Reshape(x, tensor.Shape{64, 2048})), s.weight(2048, 10)))))
	})
}

// BenchmarkWideConvnet is the four stages of VGG's widths, on 16 colour images of 64×64.
func BenchmarkWideConvnet(b *testing.B) {
	bothMachines(b, func(s *stock) *G.Node {
		x := s.input(16, 3, 64, 64)
		for _, channels := range []int{64, 128, 256, 512} {
			x = s.stage(x, channels)
		}
		return must(G.SoftMax(must(G.Mul(must(G.Reshape(x, tensor.Shape{16, 8192})), s.weight(8192, 10)))))
	})
}

// BenchmarkBatchNorm is two convolutions with batch normalisation and a classifier, on 64 colour images of 16×16.
func BenchmarkBatchNorm(b *testing.B) {
	bothMachines(b, func(s *stock) *G.Node {
		x, one := s.input(64, 3, 16, 16), []int{1, 1}
		for range 2 {
			x = must(G.Conv2d(x, s.weight(32, x.Shape()[1], 3, 3), tensor.Shape{3, 3}, one, one, one))
			normalised, _, _, _, err := G.BatchNorm(x, s.weight(1, 32, 1, 1), s.weight(1, 32, 1, 1), 0.1, 1e-5)
			x = must(G.Rectify(must(normalised, err)))
		}
		return must(G.SoftMax(must(G.Mul(must(G.Reshape(x, tensor.Shape{64, 8192})), s.weight(8192, 10)))))
	})
}

// BenchmarkDigits has the layers of the convnet among Gorgonia's examples, on 100 grey images of 28×28.
func BenchmarkDigits(b *testing.B) {
	bothMachines(b, func(s *stock) *G.Node {
		x := s.input(100, 1, 28, 28)
		for _, channels := range []int{32, 64, 128} {
			x = must(G.Dropout(s.stage(x, channels), 0.2))
		}
		x = must(G.Rectify(must(G.Mul(must(G.Reshape(x, tensor.Shape{100, 1152})), s.weight(1152, 625)))))
		return must(G.SoftMax(must(G.Mul(must(G.Dropout(x, 0.55)), s.weight(625, 10)))))
	})
}

// BenchmarkTinyMLP is 2 → 8 → 1 on a batch of 4, where a machine's overhead is all there is.
func BenchmarkTinyMLP(b *testing.B) {
	bothMachines(b, func(s *stock) *G.Node {
		return must(G.Sigmoid(must(G.Mul(must(G.Tanh(must(G.Mul(s.input(4, 2), s.weight(2, 8))))), s.weight(8, 1)))))
	})
}

// BenchmarkLargeGraph builds a chain of that many nodes, differentiates it, and compiles and runs it once.
func BenchmarkLargeGraph(b *testing.B) {
	for _, size := range []int{1000, 10000, 100000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			spent := map[string]time.Duration{}
			timed := func(phase string, f func()) {
				start := time.Now()
				f()
				spent[phase] += time.Since(start)
			}
			for b.Loop() {
				g := graph.New()
				x := g.Param("x", graph.Normal(1), tensor.Float32, 4)
				y := x
				timed("build", func() {
					for range size / 2 {
						y = g.Try(nodes.Add(g.Try(nodes.Sin(y)), x))
					}
					y = g.Try(nodes.Sum(y, nodes.ReduceOptions{}))
				})
				timed("differentiate", func() {
					gradients, err := autodiff.Grad(y, x)
					require.NoError(b, err)
					y = gradients[0]
				})
				timed("compile", func() {
					m, err := exec.New(g)
					require.NoError(b, err)
					_, err = m.Run(context.Background(), nil, y)
					require.NoError(b, err)
				})
			}
			for phase, total := range spent {
				b.ReportMetric(total.Seconds()*1e3/float64(b.N), phase+"-ms")
			}
		})
	}
}
