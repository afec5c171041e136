package examples

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/optim"
)

const classifierPath = "../../onnx/testdata/classifier.onnx"

func Example_import() {
	path, images := classifierPath, tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(1, 3, 16, 16))

	g := graph.New()
	model, err := onnx.Import(g, path, onnx.ImportOptions{})
	check(err)
	g.SetTraining(false)
	logits, err := exec.Eval(model.Outputs["logits"], exec.Feed{model.Inputs["images"]: images})
	check(err)

	fmt.Println(logits.Shape())
	// Output: (1, 10)
}

func Example_fineTune() {
	g, path := graph.New(), classifierPath

	images := g.Input("images", tensor.Float32, 8, 3, 16, 16)
	labels := g.Input("labels", tensor.Int64, 8)
	backbone, err := onnx.Import(g, path, onnx.ImportOptions{
		Inputs:   map[string]*graph.Node{"images": images},
		Outputs:  []string{"/Flatten_output_0"}, // the old head is left out
		AnyShape: true,                          // the file was exported for one image
	})
	check(err)
	check(g.Freeze(g.Params()...))
	logits := (&nn.Linear{Name: "pets", Out: 3}).Apply(backbone.Outputs["/Flatten_output_0"])
	adam, err := optim.Minimise(g.Try(nodes.CrossEntropy(logits, labels)), optim.Options{Rate: 1e-3})
	check(err)

	fmt.Println(adam.Step != nil, g.Params()[0].Name(), len(g.Params()))
	// Output: true pets.weight 2
}
