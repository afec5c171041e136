package main

import (
	"encoding/json"
	"errors"

	"github.com/eddy/eddy/examples/flownet/raft"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
)

var rafts = map[string]func() *raft.Model{"raft-small": raft.Small, "raft": raft.Large}

// buildRAFT gives the last flow, or a training step on the loss of all flows.
func (w workload) buildRAFT(g *graph.Graph) (fetch []*graph.Node, err error) {
	attributes := struct{ Iterations int }{raft.Iterations}
	if err := json.Unmarshal(w.Attrs, &attributes); err != nil {
		return nil, err
	}
	if attributes.Iterations < 1 || w.Mode != "forward" && w.Mode != "train" {
		return nil, errors.New(`RAFT needs at least one iteration, and the mode "forward" or "train"`)
	}
	im := images{Graph: g, channelsLast: true}
	input := func(name string) nn.Value {
		_, seen := im.random(name, w.Inputs[name])
		return nn.Of(seen)
	}
	flows := rafts[w.Op]().Flows(input("frame1"), input("frame2"), attributes.Iterations)
	if w.Mode == "forward" {
		g.SetTraining(false)
		return []*graph.Node{im.held(flows[len(flows)-1].Node())}, g.Err()
	}
	target := input("target")
	return adamStep(raft.Loss(flows, target, target.Slice(1, 0, 1).FullLike(1)).Node())
}
