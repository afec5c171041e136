// Package models holds the optical-flow networks: FlowNetS, FlowNetC, RAFT, and two small
// ones that learn in minutes, with trained weights for the first. Each graph serves any batch and image size.
package models

import (
	"fmt"

	"github.com/eddy/eddy/examples/flownet/raft"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/optim"
)

// Network is a model with its parameters. Frames are NCHW, in RGB from 0 to 1; flow is in pixels.
type Network interface {
	// Loss is what training minimises. valid is [N, 1, H, W]: 1 where the truth is known, and 0 where
	// it is not, and there the truth is 0. With no valid pixel the loss is 0.
	Loss(frame1, frame2, truth, valid *graph.Node) *graph.Node
	// Predict gives flow at the frames' size. The scales come from [ScalesFor], and the FlowNets and RAFT ignore them.
	Predict(frame1, frame2 *graph.Node, scales Scales) *graph.Node
}

// Model is a kind of network, with the way to train it on generated pairs.
type Model struct {
	Name               string
	New                func(*graph.Graph) Network
	Steps, Batch, Side int
	Optimiser          optim.Options // without its schedule, which is [Model.Schedule]

	identifyingParam string              // a parameter that no later model in [All] has
	rename           func(string) string // if not nil, it turns the names in other people's checkpoints into the model's
	storesMean       bool
}

// All lists the models, the default first.
var All = []Model{
	{Name: "cascade", New: newCascade, Steps: 5000, Batch: 2, Side: 96, Optimiser: smallOptimiser, identifyingParam: "search.head.weight"},
	{Name: "pyramid", New: newPyramid, Steps: 6000, Batch: 2, Side: 96, Optimiser: smallOptimiser, identifyingParam: "features.0.weight"},
	{Name: "flownetc", New: newFlowNet(FlowNetC), Steps: 500, Batch: 4, Side: 128, Optimiser: flowNetOptimiser, identifyingParam: "conv_redir.0.weight"},
	{Name: "flownets", New: newFlowNet(FlowNetS), Steps: 500, Batch: 4, Side: 128, Optimiser: flowNetOptimiser, identifyingParam: "conv1.0.weight"},
	{
		Name: "raft", New: newRAFT(raft.Large), Steps: 500, Batch: 2, Side: 128, Optimiser: raftOptimiser,
		identifyingParam: "update_block.mask.0.weight", rename: raft.RenameLarge,
	},
	{
		Name: "raft-small", New: newRAFT(raft.Small), Steps: 1000, Batch: 2, Side: 128, Optimiser: raftOptimiser,
		identifyingParam: "update_block.gru.convz.weight", rename: raft.RenameSmall,
	},
}

var (
	smallOptimiser   = optim.Options{Method: optim.AdamW{Beta2: 0.99}, Rate: 2e-3, Decay: 0.01, ClipNorm: 1}
	flowNetOptimiser = optim.Options{Method: optim.Adam{}, Rate: 1e-4, Decay: 4e-4}
	raftOptimiser    = optim.Options{Method: optim.AdamW{}, Rate: 4e-4, Decay: 1e-4, ClipNorm: 1}
)

// Schedule is the factor of the learning rate over a run of that many steps: a short warm-up, then an even fall to 0.
func (m Model) Schedule(steps int) optim.Schedule {
	return optim.WarmUp(steps/30 + 1).Times(optim.LinearDecay(steps))
}

// Named finds a model in [All].
func Named(name string) (Model, error) {
	var names []string
	for _, m := range All {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return Model{}, fmt.Errorf("there is no model %q: choose from %v", name, names)
}
