package graph

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// Restore sets the parameters and the state from tensors of the same names and shapes. An optimiser's or a dropout's
// state is restored if both sides have it; empty tensors and PyTorch's num_batches_tracked are passed over. Floats are
// rounded to the leaf's type, and integers converted. Any other difference, such as a number that is out of the
// leaf's range, is an error that lists them all, and then nothing is changed.
func (g *Graph) Restore(file safetensors.File) error {
	if version, ok := file.Metadata[formatKey]; ok && version != formatVersion {
		return fmt.Errorf("checkpoint format %q is newer than this eddy, which reads %s", version, formatVersion)
	}
	if err := file.Check(); err != nil {
		return err
	}
	g.store().Lock()
	defer g.store().Unlock()

	leaves, spare := g.matchNames(file)
	var assignments []assignment
	var problems []string
	for _, e := range leaves {
		if a, err := e.assignmentFrom(file); err != nil {
			problems = append(problems, err.Error())
		} else {
			assignments = append(assignments, a)
		}
	}
	for _, name := range spare {
		problems = append(problems, fmt.Sprintf("%q %v is not in the model", name, file.Tensors[name].Shape))
	}
	if len(problems) > 0 {
		return fmt.Errorf("the weights do not fit the model: %s", strings.Join(problems, "; "))
	}
	if err := resolveOverlaps(assignments); err != nil {
		return err
	}
	for _, a := range assignments {
		if err := a.target.Write(a.value); err != nil {
			return fmt.Errorf("%q: %w", a.name, err)
		}
	}
	return nil
}

// matchNames lists the leaves that are to be set from a file, and the names in it that should have a leaf but have none.
func (g *Graph) matchNames(file safetensors.File) (leaves []*Expr, spare []string) {
	names := slices.Sorted(maps.Keys(file.Tensors))
	fileHas := func(prefix string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	hasGorgoniaState := fileHas(gorgoniaPrefix)
	leaves = slices.DeleteFunc(g.leavesIn(weightRoles...), func(e *Expr) bool {
		_, stored := file.Tensors[e.Name]
		return !stored && strings.HasPrefix(e.Name, DropoutPrefix) || !hasGorgoniaState && strings.HasPrefix(e.Name, gorgoniaPrefix)
	})
	optimiserState := g.leavesIn(OptimiserState, OptionalState)
	if fileHas(OptimiserPrefix) {
		leaves = append(leaves, optimiserState...)
	}
	matched := map[string]bool{}
	for _, e := range leaves {
		matched[e.Name] = true
	}
	for _, name := range names {
		ignored := strings.HasPrefix(name, DropoutPrefix) || strings.HasPrefix(name, OptimiserPrefix) && len(optimiserState) == 0 ||
			len(file.Tensors[name].Data) == 0 || strings.HasSuffix(name, "num_batches_tracked")
		if !matched[name] && !ignored {
			spare = append(spare, name)
		}
	}
	return leaves, spare
}

// assignment is a value that is ready to be written to a leaf.
type assignment struct {
	name   string
	target mirror.Leaf
	value  ir.Tensor // of the target's type
}

// assignmentFrom returns an error if the leaf cannot take its value from the file.
func (e *Expr) assignmentFrom(file safetensors.File) (a assignment, err error) {
	a.name = e.Name
	if a.target, err = e.bound(); err != nil {
		return a, err
	}
	stored, ok := file.Tensors[e.Name]
	switch {
	case !a.target.Equal(e.Type):
		return a, fmt.Errorf("%v is %v, but its value is %v", e, e.Type, a.target.Type)
	case !ok && e.Role == OptionalState:
		stored = ir.NewTensor(e.Type)
	case !ok:
		return a, fmt.Errorf("%q %v is missing", e.Name, e.Type.Shape)
	case !slices.Equal(stored.Shape, e.Type.Shape) || stored.DType.IsFloat() != e.Type.DType.IsFloat():
		return a, fmt.Errorf("%q is %v, not %v", e.Name, stored.Type, e.Type)
	}
	if a.value, err = convertStored(stored, e.Type); err != nil {
		return a, fmt.Errorf("%q: %w", e.Name, err)
	}
	return a, nil
}

func convertStored(stored ir.Tensor, to ir.Type) (ir.Tensor, error) {
	if stored.DType == to.DType {
		return stored, nil
	}
	converted, err := values.Alloc(to)
	if err != nil {
		return converted, err
	}
	if err := converted.AssignExact(stored); err != nil {
		return converted, err
	}
	if to.DType == ir.Bool && !bytes.Equal(converted.As(stored.DType).Data, stored.Data) { // a cast takes 2 for true
		return converted, fmt.Errorf("it holds numbers other than 0 and 1, which are no %v", ir.Bool)
	}
	return converted, nil
}

// resolveOverlaps sees to it that no assignment spoils another. A value that lies in
// a target's memory is copied first. Two targets that share memory must be given equal values.
func resolveOverlaps(all []assignment) error {
	blocks := make([][]byte, 2*len(all)) // the targets, and then the values
	for i, a := range all {
		blocks[i], blocks[len(all)+i] = a.target.Data, a.value.Data
	}
	for _, pair := range memory.Overlaps(blocks) {
		first, second := &all[pair[0]%len(all)], &all[pair[1]%len(all)]
		switch {
		case pair[1] < len(all): // two targets
			tied := device.HostBuffer(first.target.Data) == device.HostBuffer(second.target.Data)
			if !tied || !bytes.Equal(first.value.Data, second.value.Data) {
				return fmt.Errorf("%q and %q share their memory, so they cannot take different values", first.name, second.name)
			}
		case pair[0] < len(all): // a target and a value
			second.value = second.value.As(second.value.DType)
		}
	}
	return nil
}
