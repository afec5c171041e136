package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/internal/values"
)

// example is the lengths at which free axes are built: one for the first axis of an input, and one for all others.
type example struct{ batch, other int }

// examples are tried in turn. They avoid 1 at first, because that length broadcasts and can be squeezed.
var examples = []example{{2, 64}, {1, 64}, {2, 224}, {1, 224}, {1, 256}, {1, 384}, {64, 2}, {1, 16000}, {1, 3}, {1, 1}}

// defaultSteps is the length of every free axis of a recurrent model, which takes no sequence that is longer than its example.
const defaultSteps = 128

func hasFreeAxis(input format.ValueInfo) bool {
	shape := input.Type.Tensor.Shape
	return shape != nil && slices.ContainsFunc(shape.Axes, isFree)
}

// isFree also takes a negative length as free, which is how some exporters write one.
func isFree(axis format.Axis) bool { return axis.Length == nil || *axis.Length < 0 }

// findExample builds the model in spare graphs until it finds lengths that its operators accept.
func (p *program) findExample(files *externalFiles) example {
	candidates := examples
	if slices.ContainsFunc(p.nodes, func(n *format.Node) bool { return n.Op == "LSTM" || n.Op == "GRU" || n.Op == "RNN" }) {
		candidates = append([]example{{defaultSteps, defaultSteps}}, examples...)
	}
	var first error
	for _, e := range candidates {
		trial := newImporter(graph.New(), p, files)
		trial.isTrial = true
		err := try(func() { trial.build(e) })
		if _, isRefused := errors.AsType[*UnsupportedError](err); err == nil || isRefused {
			check(err)
			return e
		}
		first = cmp.Or(first, err)
	}
	panic(failure{fmt.Errorf("%w; if the free axes need particular lengths, give examples in Inputs", first)})
}

// addInputs makes a node for each input that the caller has not given, and lets the model read them all.
func (im *importer) addInputs(e example, inputs map[string]node, s *scope) {
	lengths := map[string]int{} // of the symbols
	for _, input := range im.inputs {
		given, shape := im.options.Inputs[input.Name], input.Type.Tensor.Shape
		if given != nil && shape != nil && len(shape.Axes) == rank(given) {
			for i, axis := range shape.Axes {
				lengths[axis.Symbol] = shapeOf(given)[i]
			}
		}
	}
	for _, input := range im.inputs {
		declared := input.Type.Tensor
		dtype, _ := declared.Element.DType()
		n := im.options.Inputs[input.Name]
		if n == nil {
			require(declared.Shape != nil, "the model does not say how many axes %q has, so give an example in Inputs", input.Name)
			n = im.g.Input(im.options.Prefix+input.Name, values.Dtype(dtype), e.shape(declared.Shape, lengths)...)
			check(im.g.Err())
		}
		require(dtypeOf(n) == dtype, "the input %q must hold %v, but holds %v", input.Name, dtype, dtypeOf(n))
		inputs[input.Name] = n
		s.values[input.Name] = &value{node: im.withDeclaredShape(n, input), element: declared.Element}
	}
}

// shape gives each free axis its symbol's length, or else the example's, which it records.
func (e example) shape(declared *format.Shape, lengths map[string]int) []int {
	shape := make([]int, len(declared.Axes))
	for i, axis := range declared.Axes {
		guess := e.other
		if i == 0 {
			guess = e.batch
		}
		switch {
		case !isFree(axis):
			shape[i] = int(*axis.Length)
		case axis.Symbol == "":
			shape[i] = guess
		default:
			shape[i] = sumOfSymbols(axis.Symbol, lengths, guess)
		}
	}
	return shape
}

// sumOfSymbols reads a symbol such as "past + 1", as the exporters of language models write them.
func sumOfSymbols(text string, lengths map[string]int, guess int) (sum int) {
	for term := range strings.SplitSeq(text, "+") {
		term = strings.TrimSpace(term)
		if n, err := strconv.Atoi(term); err == nil {
			lengths[term] = n
		} else if _, known := lengths[term]; !known {
			lengths[term] = guess
		}
		sum += lengths[term]
	}
	return sum
}

// withDeclaredShape holds an input to the lengths that the model fixes, since its constants may assume them.
func (im *importer) withDeclaredShape(x node, input format.ValueInfo) node {
	declared := input.Type.Tensor.Shape
	if declared == nil {
		return x
	}
	require(len(declared.Axes) == rank(x), "the input %q must have %d axes, but has shape %v", input.Name, len(declared.Axes), shapeOf(x))
	for i, axis := range declared.Axes {
		if !isFree(axis) && !im.options.AnyShape {
			name := strings.ReplaceAll(input.Name, "%", "%%")
			message := fmt.Sprintf("axis %d of %q has length %%d, but the model fixes it at %%d; AnyShape lifts that", i, name)
			x = requireEqual(x, lengthOf(x, i), ints(x, int(*axis.Length)), message)
		}
	}
	return x
}
