package models

import (
	_ "embed" // For the shipped weights.
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/safetensors"
)

// shipped is the result of the command in docs/flow-models.md.
//
//go:embed shipped.safetensors
var shipped []byte

// Shipped loads the weights that are built into the program: the default model, trained on generated pairs.
func Shipped(options ...exec.Option) (*Predictor, error) {
	file, err := safetensors.Parse(shipped)
	if err != nil {
		return nil, err
	}
	return restore(file, options)
}

// Load reads weights or a training checkpoint, eddy's or PyTorch's, and knows the model by the tensors' names.
// A FlowNet's weights that eddy did not save are taken for a published checkpoint of FlowNetPytorch, and get its input mean.
func Load(path string, options ...exec.Option) (*Predictor, error) {
	file, err := nn.ReadWeights(path)
	if err != nil {
		return nil, err
	}
	p, err := restore(file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func restore(file safetensors.File, options []exec.Option) (*Predictor, error) {
	model, prefix, err := identify(file)
	if err != nil {
		return nil, err
	}
	if isFlowNet := strings.HasPrefix(model.Name, "flownet"); isFlowNet {
		file = withPublishedMean(file, prefix)
		if _, stated := file.Tensors[prefix+meanName]; stated {
			model = model.WithStoredMean()
		}
	}
	p, err := model.NewPredictor(0, options...)
	if err == nil {
		_, err = nn.Restore(p.Graph, file, nn.LoadOptions{Prefix: prefix, Rename: model.rename})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model.Name, err)
	}
	return p, nil
}

// identify finds the model that a file has weights for, and what goes before their names, such as "state_dict." or "module.".
func identify(file safetensors.File) (model Model, prefix string, err error) {
	for _, m := range All {
		var prefixes []string
		for name := range file.Tensors {
			if m.rename != nil {
				name = m.rename(name)
			}
			if prefix, found := strings.CutSuffix(name, m.identifyingParam); found && (prefix == "" || strings.HasSuffix(prefix, ".")) {
				prefixes = append(prefixes, prefix)
			}
		}
		slices.Sort(prefixes)
		if len(prefixes) > 1 {
			return m, "", fmt.Errorf("it has names of %s under each of %q, so it is not clear which weights to take", m.Name, prefixes)
		}
		if len(prefixes) == 1 {
			return m, prefixes[0], nil
		}
	}
	return model, "", unknownWeightsError(file)
}

// withPublishedMean adds the mean of FlowNetPytorch's published checkpoints to weights that eddy did not save, unless they state one.
func withPublishedMean(file safetensors.File, prefix string) safetensors.File {
	_, savedByEddy := file.Metadata["eddy.format"]
	if _, stated := file.Tensors[prefix+meanName]; stated || savedByEddy {
		return file
	}
	var mean []float64
	for _, value := range publishedMean {
		mean = append(mean, float64(value))
	}
	file.Tensors = maps.Clone(file.Tensors)
	file.Tensors[prefix+meanName] = ir.TensorOf(ir.Type{DType: ir.Float32, Shape: ir.Shape{len(mean)}}, mean...)
	return file
}

// unknownWeightsError describes weights that belong to no model.
func unknownWeightsError(file safetensors.File) error {
	const most = 5
	var wanted, held []string
	for _, m := range All {
		wanted = append(wanted, fmt.Sprintf("%q (%s)", m.identifyingParam, m.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(file.Tensors)) {
		held = append(held, fmt.Sprintf("%q %v", name, file.Tensors[name].Shape))
	}
	if len(held) > most {
		held = append(held[:most], fmt.Sprintf("and %d more", len(held)-most))
	}
	return fmt.Errorf("these are not the weights of a flow model: they have none of %s, but [%s]", strings.Join(wanted, ", "), strings.Join(held, ", "))
}
