package graph

import (
	"bytes"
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

// Restore sets the parameters and the state from tensors of the same names and shapes. An optimiser's
// or a dropout's state is restored if both sides have it; empty tensors and PyTorch's num_batches_tracked
// are passed over. Any other difference is an error that lists them all, and then nothing is changed.
func (g *Graph) Restore(file safetensors.File) error {
	if version, ok := file.Metadata[formatKey]; ok && version != formatVersion {
		return fmt.Errorf("checkpoint format %q is newer than this eddy, which reads %s", version, formatVersion)
	}
	if err := file.Check(); err != nil {
		return err
	}
	g.values.Lock()
	defer g.values.Unlock()

	leaves, spare := g.counterparts(file)
	var problems []string
	for _, e := range leaves {
		if err := e.accepts(file); err != nil {
			problems = append(problems, err.Error())
		}
	}
	for _, name := range spare {
		problems = append(problems, fmt.Sprintf("%q %v is not in the model", name, file.Tensors[name].Shape))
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

// counterparts lists the leaves that a file must hold, and the names in it that should have a leaf but have none.
func (g *Graph) counterparts(file safetensors.File) (leaves []*Expr, spare []string) {
	names := slices.Sorted(maps.Keys(file.Tensors))
	isOptimisers := func(name string) bool { return strings.HasPrefix(name, OptimiserPrefix) }
	isDraws := func(name string) bool { return strings.HasPrefix(name, DropoutPrefix) }
	leaves = slices.DeleteFunc(g.leavesIn(weightRoles...), func(e *Expr) bool { return isDraws(e.Name) && file.Tensors[e.Name].Data == nil })
	state := g.leavesIn(OptimiserState)
	if slices.ContainsFunc(names, isOptimisers) {
		leaves = append(leaves, state...)
	}
	matched := map[string]bool{}
	for _, e := range leaves {
		matched[e.Name] = true
	}
	return leaves, slices.DeleteFunc(names, func(name string) bool {
		return matched[name] || isDraws(name) || isOptimisers(name) && len(state) == 0 ||
			len(file.Tensors[name].Data) == 0 || strings.HasSuffix(name, "num_batches_tracked")
	})
}

// accepts returns an error if a leaf cannot take its value from a file.
func (e *Expr) accepts(file safetensors.File) error {
	stored, ok := file.Tensors[e.Name]
	own := e.Type.DType
	switch _, _, err := e.Bound(); {
	case err != nil:
		return err
	case !ok:
		return fmt.Errorf("%q %v is missing", e.Name, e.Type.Shape)
	case !slices.Equal(stored.Shape, e.Type.Shape) || stored.DType.IsFloat() != own.IsFloat():
		return fmt.Errorf("%q is %v, not %v", e.Name, stored.Type, e.Type)
	case !own.IsFloat() && own != stored.DType && !bytes.Equal(stored.As(own).As(stored.DType).Data, stored.Data):
		return fmt.Errorf("%q holds numbers that are no %v", e.Name, own)
	}
	return nil
}
