package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// A checkpoint's metadata holds the version of its format under formatKey. A file without it is read as version 1.
const formatKey, formatVersion = "eddy.format", "1"

// The starts of the names that a checkpoint and a graph need not share.
const (
	OptimiserPrefix = "optim/"   // an optimiser's state
	DropoutPrefix   = "dropout/" // how often a dropout has drawn
)

var weightRoles = []Role{Parameter, Frozen, State}

// Save writes the parameters and all state, the optimiser's too, to a safetensors file, whole or not at all.
func (g *Graph) Save(path string, metadata map[string]string) error {
	return g.save(path, metadata, append(slices.Clone(weightRoles), OptimiserState))
}

// SaveWeights is [Graph.Save] without the optimiser's state.
func (g *Graph) SaveWeights(path string, metadata map[string]string) error {
	return g.save(path, metadata, weightRoles)
}

func (g *Graph) save(path string, metadata map[string]string, roles []Role) error {
	g.values.RLock()
	defer g.values.RUnlock()
	file := safetensors.File{Tensors: map[string]ir.Tensor{}, Metadata: map[string]string{}}
	maps.Copy(file.Metadata, metadata)
	file.Metadata[formatKey] = formatVersion
	for _, e := range g.leavesIn(roles...) {
		value, _, err := e.Value()
		if _, taken := file.Tensors[e.Name]; taken {
			err = fmt.Errorf("two tensors are named %q", e.Name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		file.Tensors[e.Name] = value
	}
	if len(file.Tensors) == 0 {
		return fmt.Errorf("%s: the graph has no parameters to save; SetRole makes parameters of Gorgonia's variables", path)
	}
	return file.Write(path)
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

// Restore sets the parameters and the state from tensors of the same names and
// shapes. An optimiser's or a dropout's state is restored if both sides have it. Any other difference
// is an error that lists them all, and then nothing is changed.
func (g *Graph) Restore(file safetensors.File) error {
	if version, ok := file.Metadata[formatKey]; ok && version != formatVersion {
		return fmt.Errorf("checkpoint format %q is newer than this eddy, which reads %s", version, formatVersion)
	}
	g.values.Lock()
	defer g.values.Unlock()
	leaves, spare := g.leavesIn(weightRoles...), maps.Clone(file.Tensors)
	isOptimisers := func(name string) bool { return strings.HasPrefix(name, OptimiserPrefix) }
	if state := g.leavesIn(OptimiserState); len(state) > 0 && slices.ContainsFunc(slices.Collect(maps.Keys(spare)), isOptimisers) {
		leaves = append(leaves, state...)
	} else {
		maps.DeleteFunc(spare, func(name string, _ ir.Tensor) bool { return isOptimisers(name) })
	}
	isDraws := func(name string) bool { return strings.HasPrefix(name, DropoutPrefix) }
	leaves = slices.DeleteFunc(leaves, func(e *Expr) bool { return isDraws(e.Name) && spare[e.Name].Data == nil })
	maps.DeleteFunc(spare, func(name string, _ ir.Tensor) bool { return isDraws(name) })
	var problems []string
	for _, e := range leaves {
		stored, ok := file.Tensors[e.Name]
		delete(spare, e.Name)
		switch _, _, err := e.Bound(); {
		case err != nil:
			problems = append(problems, err.Error())
		case !ok:
			problems = append(problems, fmt.Sprintf("%q %v is missing", e.Name, e.Type.Shape))
		case !slices.Equal(stored.Shape, e.Type.Shape) || stored.DType.IsFloat() != e.Type.DType.IsFloat():
			problems = append(problems, fmt.Sprintf("%q is %v, not %v", e.Name, stored.Type, e.Type))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spare)) {
		problems = append(problems, fmt.Sprintf("%q %v is not in the model", name, spare[name].Shape))
	}
	if len(problems) > 0 {
		return fmt.Errorf("the weights do not fit the model: %s", strings.Join(problems, "; "))
	}
	for _, e := range leaves {
		stored := file.Tensors[e.Name]
		if stored.DType != e.Type.DType {
			stored = stored.As(e.Type.DType)
		}
		if err := values.Write(e.Node().Value(), stored); err != nil {
			return err
		}
		g.mirrors.Change(nil, e.serial)
	}
	return nil
}
