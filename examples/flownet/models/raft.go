package models

import (
	"fmt"

	"github.com/eddy/eddy/examples/flownet/raft"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

// raftNet wraps RAFT with the scaling and the padding that its published weights expect.
type raftNet struct {
	model      *raft.Model
	iterations int
}

func newRAFT(build func() *raft.Model) func(*graph.Graph) Network {
	return func(*graph.Graph) Network { return &raftNet{build(), raft.Iterations} }
}

// flows gives the flow after each iteration, for frames of any size.
func (r *raftNet) flows(frame1, frame2 nn.Value) []nn.Value {
	rows, columns := newPadding(frame1, 2), newPadding(frame1, 3)
	prepare := func(frame nn.Value) nn.Value { return columns.add(rows.add(frame.Mul(2).Sub(1))) }
	flows := r.model.Flows(prepare(frame1), prepare(frame2), r.iterations)
	for i, flow := range flows {
		flows[i] = columns.remove(rows.remove(flow))
	}
	return flows
}

func (r *raftNet) Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node {
	return raft.Loss(r.flows(nn.Of(frame1), nn.Of(frame2)), nn.Of(truth), nn.Of(valid)).Node()
}

func (r *raftNet) Predict(frame1, frame2 *graph.Node, _ Scales) *graph.Node {
	return r.flows(nn.Of(frame1), nn.Of(frame2))[r.iterations-1].Node()
}

// padding repeats a frame's edges along an axis, equally on both sides, up to a length that RAFT takes.
type padding struct {
	axis                   int
	length, before, padded nn.Value
}

func newPadding(frame nn.Value, axis int) padding {
	length := frame.Size(axis)
	padded := length.Add(raft.Stride - 1).Div(raft.Stride).Mul(raft.Stride).Maximum(raft.MinSide)
	return padding{axis: axis, length: length, before: padded.Sub(length).Div(2), padded: padded}
}

func (p padding) add(x nn.Value) nn.Value {
	places := nn.Arange(0, p.padded, 1).Sub(p.before).Maximum(0).Minimum(p.length.Sub(1))
	return x.IndexSelect(places, p.axis)
}

func (p padding) remove(x nn.Value) nn.Value { return x.Narrow(p.axis, p.before, p.length) }

// maxIterations bounds the size of RAFT's graph.
const maxIterations = 200

// Iterations is the number of RAFT's updates. It is 0 for the other models.
func (p *Predictor) Iterations() int {
	if r, isRAFT := p.Network.(*raftNet); isRAFT {
		return r.iterations
	}
	return 0
}

// SetIterations sets the number of RAFT's updates, for later predictions and losses.
func (p *Predictor) SetIterations(count int) error {
	r, isRAFT := p.Network.(*raftNet)
	switch {
	case !isRAFT:
		return fmt.Errorf("only RAFT has iterations, and the model is %s", p.Model.Name)
	case count < 1 || count > maxIterations:
		return fmt.Errorf("RAFT takes 1 to %d iterations, not %d", maxIterations, count)
	case count == r.iterations:
		return nil
	}
	r.iterations = count
	clear(p.outputs)
	build := p.Model.New
	p.Model.New = func(g *graph.Graph) Network {
		network := build(g).(*raftNet)
		network.iterations = count
		return network
	}
	return nil
}
