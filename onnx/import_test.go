package onnx_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/onnx/format"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/optim"
)

type given = map[string]*graph.Node

func TestEveryOpSurvivesExportAndImport(t *testing.T) {
	for name, c := range recipes() {
		t.Run(name, func(t *testing.T) {
			m := newMaker()
			y := m.Try(c.build(m, m.input(2, 4, 6, 6)))
			file, err := onnx.Export(m.inputs, onnx.Outputs{"y": y}, onnx.Options{})
			require.NoError(t, err)
			g, inputs := graph.New(), given{}
			for _, input := range m.inputs {
				inputs[input.Name()] = g.InputOf(input.Name(), input.Value().(tensor.Tensor))
			}
			imported, err := onnx.ImportBytes(g, file.File, onnx.ImportOptions{Inputs: inputs})
			require.NoError(t, err)
			for _, shape := range [][]int{{2, 4, 6, 6}, {3, 7, 9, 13}} {
				for axis, n := range file.Inputs[0].Shape {
					if n > 0 {
						shape[axis] = n
					}
				}
				m.SetTraining(false)
				x := noise(7, shape...)
				testkit.Close(t, evaluated(t, y, exec.Feed{m.inputs[0]: x}), evaluated(t, imported.Outputs["y"], exec.Feed{inputs["x0"]: x}), 1e-5, shape)
			}
		})
	}
}

func int64s(elements ...int64) *tensor.Dense { return testkit.Tensor(elements, len(elements)) }

// TestImportAgreesWithTheRuntime builds each model at one size and one setting, and runs it at others.
func TestImportAgreesWithTheRuntime(t *testing.T) {
	r := onnxkit.Runtime(t)
	weights := func(name string, shape ...int) format.Tensor {
		return storedFloats(name, noise(len(name), shape...).Float32s(), shape...)
	}
	same := func(op, mode string) format.Node {
		return step("y = "+op, "auto_pad", mode, "strides", []int{2, 3}, "kernel_shape", []int{3, 4})
	}
	recurrent := func(line string, gates int, attributes ...any) []any {
		return []any{
			storedInts("shape", -1, 2, 2), "rows = Reshape x shape", weights("w", 2, gates*3, 2), weights("rr", 2, gates*3, 3), weights("bbb", 2, gates*6),
			step(line+" rows w rr bbb", append(attributes, "hidden_size", 3, "direction", "bidirectional")...),
		}
	}
	for name, c := range map[string]struct {
		parts    []any
		settings []tensor.Tensor // for the input s: the example, and then another
	}{
		"shape":        {[]any{"y = Reshape x s"}, []tensor.Tensor{int64s(-1, 0), int64s(0, -1)}},
		"expansion":    {[]any{"y = Expand x s"}, []tensor.Tensor{int64s(1, 1, 1, 1, 1), int64s(3, 1, 2, 1, 1)}},
		"tiles":        {[]any{"y = Tile x s"}, []tensor.Tensor{int64s(1, 1, 2, 1), int64s(2, 1, 1, 3)}},
		"bounds":       {[]any{storedInts("end", math.MaxInt64, -1), storedInts("axes", 2, 3), "y = Slice x s end axes"}, []tensor.Tensor{int64s(0, 1), int64s(-3, -99)}},
		"backwards":    {[]any{storedInts("end", math.MinInt64), storedInts("axes", 3), storedInts("by", -2), "y = Slice x s end axes by"}, []tensor.Tensor{int64s(99), int64s(-2)}},
		"constant pad": {[]any{storedFloats("v", []float32{7}), "y = Pad x s v"}, []tensor.Tensor{int64s(0, 0, 0, 0, 0, 0, 1, 1), int64s(1, 0, 2, -1, 0, 0, -2, 3)}},
		"reflection":   {[]any{step("y = Pad x s", "mode", "reflect")}, []tensor.Tensor{int64s(0, 0, 0, 0, 0, 0, 1, 1), int64s(0, 0, 2, 1, 0, 0, 0, 3)}},
		"sizes":        {[]any{step("y = Resize x _ _ s", "mode", "cubic")}, []tensor.Tensor{int64s(2, 2, 9, 9), int64s(1, 2, 4, 13)}},
		"scales":       {[]any{step("y = Resize x _ s", "mode", "linear")}, []tensor.Tensor{testkit.Tensor([]float32{1, 1, 2, 2}, 4), testkit.Tensor([]float32{1, 1, 0.7, 1.6}, 4)}},
		"places":       {[]any{step("y = Gather x s", "axis", 3)}, []tensor.Tensor{int64s(0, 1), int64s(-1, 2)}},
		"upper conv":   {parts: []any{weights("w", 2, 2, 3, 4), same("Conv x w", "SAME_UPPER")}},
		"lower conv":   {parts: []any{weights("w", 2, 2, 3, 4), same("Conv x w", "SAME_LOWER")}},
		"lower deconv": {parts: []any{weights("w", 2, 2, 3, 4), weights("b", 2), same("ConvTranspose x w b", "SAME_LOWER")}},
		"uneven deconv": {parts: []any{weights("w", 2, 2, 3, 4), weights("b", 2),
			step("y = ConvTranspose x w b", "strides", []int{2, 2}, "pads", []int{0, 3, 2, 0}, "output_padding", []int{1, 1})}},
		"lower max":     {parts: []any{same("MaxPool x", "SAME_LOWER")}},
		"upper average": {parts: []any{same("AveragePool x", "SAME_UPPER")}},
		"dilated max":   {parts: []any{step("y = MaxPool x", "kernel_shape", []int{2, 2}, "dilations", []int{2, 3}, "strides", []int{2, 2}, "ceil_mode", 1)}},
		"LSTM":          {parts: recurrent("y = LSTM", 4)},
		"LSTM's memory": {parts: recurrent("all last y = LSTM", 4)},
		"uneven LSTM": {parts: append(recurrent("all = LSTM", 4)[:5],
			format.Tensor{Name: "ends", Element: format.Int32, Shape: []int64{2}, Int32s: []int64{3, 17}},
			step("y = LSTM rows w rr bbb ends", "hidden_size", 3, "direction", "bidirectional"))},
		"GRU":           {parts: recurrent("all y = GRU", 3)},
		"PyTorch's GRU": {parts: recurrent("y = GRU", 3, "linear_before_reset", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			g := graph.New()
			inputs, fed := given{"x": g.Input("x", tensor.Float32, 2, 2, 8, 8)}, map[string]gorgonia.Value{"x": noise(1, 1, 2, 6, 7)}
			parts := append(c.parts, declared("x", format.Float32, -1, 2, -1, -1))
			if c.settings != nil {
				inputs["s"], fed["s"] = g.InputOf("s", c.settings[0]), c.settings[1]
				setting := g.Expr(inputs["s"]).Type
				parts = append(parts, declared("s", format.ElementOf(setting.DType), setting.Shape...))
			}
			feed := exec.Feed{}
			for name, value := range fed {
				feed[inputs[name]] = value
			}
			got, err := exec.Eval(importParts(t, g, onnx.ImportOptions{Inputs: inputs}, parts...).Outputs["y"], feed)
			require.NoError(t, err)
			session, err := r.NewSession(fileOf(t, parts...), ort.Provider{})
			require.NoError(t, err)
			testkit.Close(t, onnxkit.Run(t, session, fed, "y", got), testkit.Values(t, got), 1e-5)
		})
	}
}

func TestWhatIsBuiltForOneValueFailsWithAnother(t *testing.T) {
	g := graph.New()
	axes := g.InputOf("axes", int64s(1))
	m := importParts(t, g, onnx.ImportOptions{Inputs: given{"axes": axes}}, declared("x", format.Float32, 2, 2), declared("axes", format.Int64, 1), "y = ReduceSum x axes")
	x, y := m.Inputs["x"], m.Outputs["y"]
	square := testkit.Tensor([]float32{1, 2, 3, 4}, 2, 2)
	require.Equal(t, []float64{3, 7}, evaluated(t, y, exec.Feed{x: square}))
	_, err := exec.Eval(y, exec.Feed{x: square, axes: int64s(0)})
	require.ErrorContains(t, err, "ReduceSum: the axes: got 0, but it was imported with 1")
	_, err = exec.Eval(y, exec.Feed{x: noise(1, 3, 2)})
	require.ErrorContains(t, err, `axis 0 of "x" has length 3, but the model fixes it at 2`)

	m = importParts(t, graph.New(), onnx.ImportOptions{AnyShape: true}, declared("x", format.Float32, 1), "y = Neg x")
	require.Len(t, evaluated(t, m.Outputs["y"], exec.Feed{m.Inputs["x"]: noise(1, 5)}), 5)
	require.ErrorContains(t, importError(t, declared("x", format.Float32, 2), declared("s", format.Int64, 1), "y = Reshape x s"), "InputOf")
}

func TestASliceToTheEndExports(t *testing.T) {
	m := importParts(t, graph.New(), onnx.ImportOptions{}, declared("x", format.Float32, -1), storedInts("two", 2), storedInts("end", math.MaxInt64),
		"length = Shape x", "half = Div length two", "y = Slice x half end")
	file, err := onnx.Export([]*graph.Node{m.Inputs["x"]}, m.Outputs, onnx.Options{})
	require.NoError(t, err)
	m, err = onnx.ImportBytes(graph.New(), file.File, onnx.ImportOptions{})
	require.NoError(t, err)
	require.Equal(t, []float64{3, 4, 5}, evaluated(t, m.Outputs["y"], exec.Feed{m.Inputs["x"]: testkit.Tensor([]float32{1, 2, 3, 4, 5}, 5)}))
}

func TestACastThatIsNotSelectedCannotFail(t *testing.T) {
	m := importParts(t, graph.New(), onnx.ImportOptions{}, storedFloats("x", []float32{0, 8}, 2), storedInts("zero", 0), "log = Log x",
		step("whole = Cast log", "to", int(format.Int64)), step("test = Cast x", "to", int(format.Bool)), "y = Where test whole zero")
	require.Equal(t, []float64{0, 2}, evaluated(t, m.Outputs["y"], nil))
}

func TestFreeAxesGetLengthsThatTheModelAccepts(t *testing.T) {
	m := importParts(t, graph.New(), onnx.ImportOptions{}, declared("x", format.Float32, -1, -1), storedInts("shape", 0, -1, 7), "y = Reshape x shape")
	require.Len(t, evaluated(t, m.Outputs["y"], exec.Feed{m.Inputs["x"]: noise(1, 3, 14)}), 42)
}

func namesOf(leaves []*graph.Node) (names []string) {
	for _, leaf := range leaves {
		names = append(names, leaf.Name())
	}
	return names
}

// classifier has a batch norm in training mode, and initialisers of each role.
func classifier() []any {
	vector := func(name string, number float32) format.Tensor {
		return storedFloats(name, []float32{number, number}, 2)
	}
	return []any{
		declared("x", format.Float32, -1, 3, -1, -1), storedFloats("scales", []float32{1, 1, 2, 2}, 4), step("large = Resize x _ scales", "mode", "linear"),
		storedFloats("w", noise(1, 2, 3, 3, 3).Float32s(), 2, 3, 3, 3), "conv = Conv large w",
		vector("gain", 1), vector("bias", 0), vector("mean", 0), vector("variance", 1),
		step("norm newMean newVariance = BatchNormalization conv gain bias mean variance", "training_mode", 1),
		storedFloats("factor", []float32{2}), "doubled = Mul norm factor", "active = HardSwish doubled", "pooled = GlobalAveragePool active", "y = Flatten pooled",
	}
}

func TestAFineTunedImportExports(t *testing.T) {
	g := graph.New()
	m := importParts(t, g, onnx.ImportOptions{Prefix: "net."}, classifier()...)
	require.Equal(t, []string{"net.w", "net.gain", "net.bias"}, namesOf(g.Params()))
	require.Equal(t, []string{"net.mean", "net.variance"}, namesOf(g.Leaves(graph.State)))
	require.Equal(t, []string{"net.factor"}, namesOf(g.Leaves(graph.Frozen)))
	require.Contains(t, m.Names(), "conv")

	x, y := m.Inputs["x"], m.Outputs["y"]
	loss := g.Try(nodes.Mean(g.Try(nodes.Square(y)), nodes.ReduceOptions{}))
	adam, err := optim.Minimise(loss, optim.Options{Rate: 0.05})
	require.NoError(t, err)
	machine, err := exec.New(g)
	require.NoError(t, err)
	var losses []float64
	for range 10 {
		out, err := machine.Run(t.Context(), exec.Feed{x: noise(2, 4, 3, 5, 5)}, loss, adam.Step)
		require.NoError(t, err)
		losses = append(losses, testkit.Values(t, out[0])...)
	}
	require.Less(t, losses[9], losses[0]/2)
	require.NotEqual(t, []float64{0, 0}, evaluated(t, g.Try(m.Value("mean")), nil))

	g.SetTraining(false)
	file, err := onnx.Export([]*graph.Node{x}, onnx.Outputs{"y": y}, onnx.Options{})
	require.NoError(t, err)
	require.Equal(t, []int{-1, 3, -1, -1}, file.Inputs[0].Shape)
	session, err := onnxkit.Runtime(t).NewSession(file.File, ort.Provider{})
	require.NoError(t, err)
	images := noise(3, 3, 3, 7, 4)
	want, err := exec.Eval(y, exec.Feed{x: images})
	require.NoError(t, err)
	testkit.Close(t, testkit.Values(t, want), onnxkit.Run(t, session, map[string]gorgonia.Value{"net.x": images}, "y", want), 1e-5)
}

func TestFunctionsAndBranches(t *testing.T) {
	leaky := format.Function{
		Domain: "own", Name: "Leaky", Inputs: []string{"a"}, Outputs: []string{"y"}, Defaults: []format.Attribute{{Name: "slope", Float: new(float32(0.5))}},
		Nodes: []format.Node{step("y = LeakyRelu a", "alpha", reference("slope"))},
	}
	m := importParts(t, graph.New(), onnx.ImportOptions{},
		leaky, declared("x", format.Float32, 1), declared("test", format.Bool),
		step("y = If test", "then_branch", modelOf("y = own.Leaky once").Graph, "else_branch", modelOf("y = Neg once").Graph),
		step("once = own.Leaky x", "slope", 0.25), // The nodes need not be in order.
	)
	for test, want := range map[bool]float64{true: -1, false: 2} {
		feed := exec.Feed{m.Inputs["x"]: testkit.Tensor([]float32{-8}, 1), m.Inputs["test"]: gorgonia.NewB(test)}
		require.Equal(t, []float64{want}, evaluated(t, m.Outputs["y"], feed))
	}
}

func TestPatternsBecomeComposites(t *testing.T) {
	numbers := []any{
		declared("x", format.Float32, 2, 4, 4), storedInts("last", -1), storedInts("middle", 1),
		storedFloats("w", []float32{1, 2, 3, 4}, 4), storedFloats("b", []float32{4, 0, -1, 2}, 4),
	}
	for name, number := range map[string]float32{"eps": 1e-3, "one": 1, "two": 2, "three": 3, "half": 0.5, "root2": math.Sqrt2, "zero": 0, "c": 0.044715, "k": 0.7978846} {
		numbers = append(numbers, storedFloats(name, []float32{number}))
	}
	layerNorm := "m = ReduceMean x last; d = Sub x m; p = Pow d two; v = ReduceMean p last; e = Add v eps; s = Sqrt e; n = Div d s; a = Mul n w; y = Add b a"
	for _, c := range []struct{ steps, has, lacks string }{
		{layerNorm, "layer_norm", "sqrt"},
		{strings.Replace(layerNorm, "p last", "p middle", 1), "sqrt", "layer_norm"},
		{"p = Mul x x; v = ReduceMean p last; e = Add eps v; s = Sqrt e; r = Div one s; n = Mul x r; y = Mul w n", "rms_norm", "sqrt"},
		{"d = Div x root2; e = Erf d; a = Add e one; m = Mul x a; y = Mul m half", "erf", "div"},
		{"d = Div x two; e = Erf d; a = Add e one; m = Mul x a; y = Mul m half", "div", "attention"},
		{"p = Pow x three; q = Mul p c; s = Add x q; u = Mul s k; t = Tanh u; a = Add t one; h = Mul x half; y = Mul h a", "sigmoid", "tanh"},
		{"q = Mul x half; s = MatMul q x; d = Div s three; a = Add d b; p = Softmax a; n = IsNaN p; z = Where n zero p; y = MatMul z x", "attention", "softmax"},
	} {
		// A transposition that moves nothing, after each step, hides every pattern.
		var plain, hidden []any
		for line := range strings.SplitSeq(c.steps, "; ") {
			output, call, _ := strings.Cut(line, " = ")
			plain = append(plain, line)
			hidden = append(hidden, output+"' = "+call, step(output+" = Transpose "+output+"'", "perm", []int{0, 1, 2}))
		}
		run := func(steps []any) (result []float64, ops []string) {
			g := graph.New()
			m := importParts(t, g, onnx.ImportOptions{}, slices.Concat(numbers, steps)...)
			for _, e := range graph.Sorted(g.Expr(m.Outputs["y"])) {
				if e.Op != nil {
					ops = append(ops, e.Op.Name())
				}
			}
			return evaluated(t, m.Outputs["y"], exec.Feed{m.Inputs["x"]: noise(1, 2, 4, 4)}), ops
		}
		got, ops := run(plain)
		want, _ := run(hidden)
		require.Contains(t, ops, c.has, c.steps)
		require.NotContains(t, ops, c.lacks, c.steps)
		testkit.Close(t, want, got, 1e-5, c.steps)
	}
}
