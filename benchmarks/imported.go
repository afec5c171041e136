package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/eddy/eddy/conformance"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/optim"
)

// buildImported takes a model and its inputs from a case. Training moves the parameters that have a gradient there.
func (w workload) buildImported(g *graph.Graph, casePath string) (fetch []*graph.Node, err error) {
	c, err := conformance.Load(casePath)
	if err != nil {
		return nil, err
	}
	model, trained, err := c.Import(g)
	if err != nil {
		return nil, err
	}
	switch w.Mode {
	case "forward":
		return slices.Collect(maps.Values(model.Outputs)), nil
	case "train":
		if err := errors.Join(g.Freeze(g.Params()...), g.SetRole(graph.Parameter, slices.Collect(maps.Values(trained))...)); err != nil {
			return nil, err
		}
		loss := g.Try(nodes.Mean(g.Try(nodes.Square(model.Outputs["y"])), nodes.ReduceOptions{}))
		adam, err := optim.Minimise(loss, optim.Options{Method: optim.Adam{}, Rate: 1e-4})
		if err != nil {
			return nil, err
		}
		return []*graph.Node{adam.Step, loss}, nil
	}
	return nil, fmt.Errorf("a model has no mode %q", w.Mode)
}
