package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// A checkpoint's metadata holds the version of its format under formatKey. A file without it is read as version 1.
const formatKey, formatVersion = "eddy.format", "1"

// The starts of the names that a checkpoint and a graph need not share.
const (
	OptimiserPrefix = "optim/"    // an optimiser's state
	DropoutPrefix   = "dropout/"  // how often a dropout has drawn
	gorgoniaPrefix  = "gorgonia/" // the running statistics of Gorgonia's BatchNorm, which early checkpoints lack
)

var weightRoles = []Role{Parameter, Frozen, State}

// Save writes the parameters and all state, the optimiser's too, to a safetensors file, whole or not at all.
func (g *Graph) Save(path string, metadata map[string]string) error {
	return g.save(path, metadata, append(slices.Clone(weightRoles), OptimiserState, OptionalState))
}

// SaveWeights is [Graph.Save] without the optimiser's state.
func (g *Graph) SaveWeights(path string, metadata map[string]string) error {
	return g.save(path, metadata, weightRoles)
}

func (g *Graph) save(path string, metadata map[string]string, roles []Role) error {
	g.store().RLock()
	defer g.store().RUnlock()
	tensors, err := newestValues(g.leavesIn(roles...))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	file := safetensors.File{Tensors: tensors, Metadata: map[string]string{}}
	maps.Copy(file.Metadata, metadata)
	file.Metadata[formatKey] = formatVersion
	return file.Write(path)
}

// newestValues returns the tensors of a checkpoint, which share the leaves' memory.
func newestValues(leaves []*Expr) (map[string]ir.Tensor, error) {
	if !slices.ContainsFunc(leaves, func(e *Expr) bool { return !strings.HasPrefix(e.Name, gorgoniaPrefix) }) {
		return nil, errors.New("the graph has no parameters to save; SetRole makes parameters of Gorgonia's variables")
	}
	tensors := map[string]ir.Tensor{}
	for _, e := range leaves {
		if _, taken := tensors[e.Name]; taken {
			return nil, fmt.Errorf("two tensors are named %q", e.Name)
		}
		bound, err := e.bound()
		if err != nil {
			return nil, err
		}
		if err := bound.Pull(); err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
		if e.Role != OptionalState || slices.ContainsFunc(bound.Data, func(b byte) bool { return b != 0 }) {
			tensors[e.Name] = bound.Tensor
		}
	}
	return tensors, nil
}

// Load reads a safetensors file into the graph, as [Graph.Restore] does, and returns its metadata.
func (g *Graph) Load(path string) (map[string]string, error) {
	file, err := safetensors.Read(path)
	if err != nil {
		return nil, err
	}
	if err := g.Restore(file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.Metadata, nil
}
