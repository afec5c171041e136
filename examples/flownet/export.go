package main

import (
	"fmt"
	"path/filepath"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/atomicfile"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/safetensors"
)

type exportCommand struct {
	Out     string `required:"" placeholder:"FILE" help:"The .onnx file."`
	Weights string `default:"shipped" placeholder:"FILE" help:"Weights or a checkpoint (default: the built-in ones)."`
	Size    size   `default:"640x480" placeholder:"WxH" help:"The size of frames that the model is made for (default: 640x480). It takes others too, unless it is fixed."`
	Fixed   bool   `help:"Fix the model at that size, and at one pair."`
	Target  string `placeholder:"NAME" help:"Hold the model to what a compiler accepts, such as tensorrt or bm (default: all of ONNX)."`
	iterated
}

func (c exportCommand) Run(to console) error {
	if filepath.Ext(c.Out) != ".onnx" || sameFile(c.Out, c.Weights) {
		return fmt.Errorf("%s: --out must end in .onnx, and not be the weights", c.Out)
	}
	if err := checkOutput(c.Out); err != nil {
		return err
	}
	atomicfile.Clean(filepath.Dir(c.Out))
	p, err := c.configure(hardware{}.load(c.Weights))
	if err != nil {
		return err
	}
	g := graph.New()
	network := p.Model.New(g)
	frames := make([]*graph.Node, 2)
	for i := range frames {
		frames[i] = g.Input(fmt.Sprint("frame", i+1), tensor.Float32, 1, 3, c.Size.height, c.Size.width)
	}
	predict := func(s size) *graph.Node {
		return network.Predict(frames[0], frames[1], models.ScalesFor(s.width, s.height))
	}
	flow := predict(c.Size)
	if err := copyWeights(g, p.Graph); err != nil {
		return err
	}
	model, err := onnx.Export(frames, onnx.Outputs{"flow": flow}, onnx.Options{Target: c.Target, Fixed: c.Fixed})
	if err != nil {
		return err
	}
	if err := atomicfile.WriteFile(c.Out, model.File); err != nil {
		return err
	}
	_, err = fmt.Fprintf(to.out, "%s: %s, %.1f MB, from %v and %v to flow\n", c.Out, p.Model.Name, float64(len(model.File))/1e6, model.Inputs[0], model.Inputs[1])
	// A coarse-to-fine model has more nodes for larger frames, and the file keeps those that it was exported with.
	nodeCount := func(n *graph.Node) int { return len(graph.Sorted(g.Expr(n))) }
	takesAnySize := model.Inputs[0].Shape[2] < 0
	if err == nil && takesAnySize && nodeCount(predict(size{1, 1})) != nodeCount(flow) {
		_, err = fmt.Fprintf(to.out, "At every size it keeps the scales that suit %dx%d.\n", c.Size.width, c.Size.height)
	}
	return err
}

func copyWeights(to, from *graph.Graph) (err error) {
	weights := safetensors.File{Tensors: map[string]ir.Tensor{}}
	for _, leaf := range from.Leaves(graph.Parameter, graph.Frozen, graph.State) {
		if weights.Tensors[leaf.Name()], _, err = from.Expr(leaf).Value(); err != nil {
			return err
		}
	}
	return to.Restore(weights)
}
