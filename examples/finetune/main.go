// Command finetune teaches an ONNX image classifier new classes. It replaces the model's head, freezes
// the rest, trains the head on a folder that has a subfolder of pictures for each class, and exports the result.
//
//	go run ./examples/finetune -model resnet18.onnx -pictures pets -out pets.onnx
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
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/op"
	"github.com/eddy/eddy/optim"
)

type settings struct {
	model, features, pictures, out string
	side, epochs, batch            int
	rate                           float64
}

func main() {
	var s settings
	flag.StringVar(&s.model, "model", "", "the classifier's ONNX `file`")
	flag.StringVar(&s.features, "features", "", "the `name` of the value that the new head reads (default: the input of the last linear layer)")
	flag.StringVar(&s.pictures, "pictures", "", "a `folder` with a subfolder of PNG or JPEG files for each class")
	flag.StringVar(&s.out, "out", "tuned.onnx", "the `file` for the new model")
	flag.IntVar(&s.side, "side", 224, "the height and the width to which pictures are resized")
	flag.IntVar(&s.epochs, "epochs", 5, "passes over the pictures")
	flag.IntVar(&s.batch, "batch", 16, "pictures in each step; a model whose constants assume one picture needs 1")
	flag.Float64Var(&s.rate, "rate", 1e-3, "the learning rate")
	flag.Parse()
	log.SetFlags(0)
	if err := run(s, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(s settings, out io.Writer) error {
	if s.model == "" || s.pictures == "" || min(s.side, s.epochs, s.batch) < 1 {
		return errors.New("-model and -pictures are needed, and -side, -epochs and -batch must be positive")
	}
	data, err := listPictures(s.pictures, s.side)
	if err != nil {
		return err
	}
	g := graph.New()
	images, features, err := importBackbone(g, s)
	if err != nil {
		return err
	}
	logits := nn.Of(features).Through(nn.Flatten(), &nn.Linear{Name: "new_head", Out: len(data.classes), Init: graph.Zeros}).Node()
	if err := train(g, images, logits, data, s, out); err != nil {
		return err
	}
	model, err := onnx.Export([]*graph.Node{images}, onnx.Outputs{"logits": logits}, onnx.Options{})
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.out, model.File, 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s: from %v to the logits of %q\n", s.out, model.Inputs[0], data.classes)
	return err
}

// importBackbone imports and freezes the classifier, and returns its input and the features that its head reads.
func importBackbone(g *graph.Graph, s settings) (images, features *graph.Node, err error) {
	o := onnx.ImportOptions{AnyShape: true} // Most classifiers are exported for one picture, and work for any number.
	if s.features != "" {
		o.Outputs = []string{s.features}
	}
	model, err := onnx.Import(g, s.model, o)
	if err != nil {
		return nil, nil, err
	}
	if len(model.Inputs) != 1 {
		return nil, nil, fmt.Errorf("a classifier has one input, but %s has %q", s.model, model.InputNames)
	}
	features = model.Outputs[model.OutputNames[0]]
	if s.features == "" {
		if features, err = headInput(g, features); err != nil {
			return nil, nil, err
		}
	}
	g.SetTraining(false) // Batch norms use their running statistics, and leave them as they are.
	return model.Inputs[model.InputNames[0]], features, g.Freeze(g.Params()...)
}

// headInput finds the input of the last linear layer.
func headInput(g *graph.Graph, logits *graph.Node) (*graph.Node, error) {
	var input *graph.Node
	for _, e := range graph.Sorted(g.Expr(logits)) {
		if _, isProduct := e.Op.(op.MatMul); isProduct {
			input = e.Args[0].Node()
		}
	}
	if input == nil || input.Dims() != 2 {
		return nil, errors.New("the model does not end in a linear layer, so -features must name the value that its head reads")
	}
	return input, nil
}

func train(g *graph.Graph, images, logits *graph.Node, data *pictures, s settings, out io.Writer) (err error) {
	labels := g.Input("labels", tensor.Int64, images.Shape()[0])
	loss := nn.Of(logits).CrossEntropy(nn.Of(labels)).Node()
	adam, err := optim.Minimise(loss, optim.Options{Rate: s.rate})
	if err != nil {
		return err
	}
	machine, err := exec.New(g)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, machine.Close()) }()
	for epoch := range s.epochs {
		total := 0.0
		for batch := range data.shuffled(g.Rand(fmt.Sprint("epoch ", epoch)), s.batch) {
			pixels, classes, err := data.read(batch)
			if err != nil {
				return err
			}
			results, err := machine.Run(context.Background(), exec.Feed{images: pixels, labels: classes}, loss, adam.Step)
			if err != nil {
				return err
			}
			total += float64(results[0].Data().(float32)) * float64(len(batch))
		}
		if _, err := fmt.Fprintf(out, "epoch %d: loss %.4f\n", epoch+1, total/float64(len(data.all))); err != nil {
			return err
		}
	}
	return nil
}
