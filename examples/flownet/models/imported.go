package models

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

// Import makes a predictor of an ONNX model. Its two inputs are the frames, as [N, 3, H, W] in RGB from 0 to 1, and
// its last output of shape [N, 2, H, W] is the flow, in pixels. Frames are padded or resized if the model needs that.
func Import(path string, options ...exec.Option) (*Predictor, error) {
	model, err := onnx.Import(graph.New(), path, onnx.ImportOptions{})
	if err != nil {
		return nil, err
	}
	areFrames := len(model.Inputs) == 2
	for _, input := range model.Inputs {
		areFrames = areFrames && input.Dims() == 4 && input.Dtype() == tensor.Float32
	}
	if !areFrames {
		return nil, fmt.Errorf("%s: a flow model takes two frames of shape [N 3 H W], but this one takes %q", path, model.InputNames)
	}
	// A model that accepts the first, odd size is taken to accept any, and one that accepts the second, any multiple of 64.
	built := model.Inputs[model.InputNames[0]].Shape()
	for _, f := range []framing{{height: 203, width: 267}, {height: 320, width: 448, multiple: 64}, {height: built[2], width: built[3], isFixed: true}} {
		var p *Predictor
		if p, err = f.predictor(path, model.InputNames); err == nil {
			p.machine, err = exec.New(p.Graph, options...)
			return p, err
		}
	}
	return nil, err
}

// framing is a way to fit frames to a model, with the size at which the model is built.
type framing struct {
	height, width int
	multiple      int  // if not 0, frames are padded to a multiple of it
	isFixed       bool // frames are resized to that size
}

// predictor is an error unless the model accepts frames that are fitted in this way.
func (f framing) predictor(path string, inputNames []string) (*Predictor, error) {
	g := graph.New()
	first, second := nn.Input(g, "eddy frame1", tensor.Float32, 1, 3, f.height, f.width), nn.Input(g, "eddy frame2", tensor.Float32, 1, 3, f.height, f.width)
	model, err := onnx.Import(g, path, onnx.ImportOptions{Inputs: map[string]*graph.Node{inputNames[0]: f.fit(first).Node(), inputNames[1]: f.fit(second).Node()}})
	if err != nil {
		return nil, err
	}
	g.SetTraining(false)
	for _, name := range slices.Backward(model.OutputNames) {
		if flow := model.Outputs[name]; slices.Equal(flow.Shape(), []int{1, 2, f.height, f.width}) && flow.Dtype() == tensor.Float32 {
			return &Predictor{
				Model: Model{Name: "onnx"}, Graph: g, Network: importedNet{f.restore(nn.Of(flow), first).Node()},
				Frame1: first.Node(), Frame2: second.Node(), outputs: map[Scales]*graph.Node{},
			}, g.Err()
		}
	}
	return nil, fmt.Errorf("%s: a flow model gives [N 2 H W] at the frames' size, but none of %q is that", path, model.OutputNames)
}

func (f framing) fit(frame nn.Value) nn.Value {
	switch {
	case f.isFixed:
		return frame.Interpolate(nodes.InterpolateOptions{Method: nodes.Bilinear, Antialias: true, Size: [2]int{f.height, f.width}})
	case f.multiple == 0:
		return frame
	}
	frame = frame.PadEdges(nodes.EdgeOptions{Margins: [4]int{0, 2 * f.multiple, 0, 2 * f.multiple}})
	for axis := 2; axis < 4; axis++ {
		// The frame's own length is rounded up to a multiple, and to at least two, which is the least that RAFT takes.
		multiple := float64(f.multiple)
		count := frame.Length(axis).Sub(multiple + 1).Div(multiple).Maximum(2)
		frame = frame.Narrow(axis, 0, count.Mul(multiple))
	}
	return frame
}

// restore takes the flow between fitted frames back to the size of the frames themselves.
func (f framing) restore(flow, frame nn.Value) nn.Value {
	if !f.isFixed {
		return flow.CropLike(frame)
	}
	size := frame.ShapeOf().Slice(0, 2, 4).Flip(0).Cast(tensor.Float32)
	stretch := size.Div(flow.Const([]float64{float64(f.width), float64(f.height)}, 2))
	return flow.Interpolate(nodes.InterpolateOptions{Method: nodes.Bilinear, Like: frame.Node()}).Mul(stretch.Reshape(2, 1, 1))
}

// importedNet is a model that was built once, on its predictor's frames.
type importedNet struct{ flow *graph.Node }

func (n importedNet) Predict(_, _ *graph.Node, _ Scales) *graph.Node { return n.flow }

func (n importedNet) Loss(_, _, _, _ *graph.Node) *graph.Node {
	return nn.Of(n.flow).Fail(errors.New("an ONNX model has no loss")).Node()
}
