package nn

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/pytorch"
	"github.com/eddy/eddy/safetensors"
)

// ReadWeights reads a safetensors file, or one that torch.save wrote. It knows them by their contents.
func ReadWeights(path string) (safetensors.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return safetensors.File{}, err
	}
	header, err := io.ReadAll(io.LimitReader(f, pytorch.HeaderSize))
	if err := errors.Join(err, f.Close()); err != nil {
		return safetensors.File{}, err
	}
	if pytorch.Recognises(header) {
		return pytorch.Read(path)
	}
	return safetensors.Read(path)
}

// LoadOptions says which of a file's tensors go where. The zero value wants the file and the model to match exactly.
type LoadOptions struct {
	// Prefix takes only the tensors whose names start with it, such as "state_dict." or "module.", and removes it.
	Prefix string
	// Rename then gives each tensor's name in the model, or "" to leave it out. The Replace method of a [strings.Replacer] fits.
	Rename func(name string) string
	// Partial loads what fits. The model keeps its own values for what the file lacks, or has in another shape.
	Partial bool
}

// LoadReport lists what was loaded, and what was left out. Each list is sorted.
type LoadReport struct {
	Loaded     []string // the model's names
	Missing    []string // the model's names that the file lacks
	Mismatched []string // the model's names that the file has in another shape, or as integers for floats or the reverse
	Unused     []string // the file's names that went nowhere
}

func (r LoadReport) String() string {
	text := fmt.Sprintf("loaded %d tensors", len(r.Loaded))
	add := func(heading string, names []string) {
		if len(names) > 0 {
			text += fmt.Sprintf("\n%s: %s", heading, strings.Join(names, ", "))
		}
	}
	add("not in the file", r.Missing)
	add("of another shape or type", r.Mismatched)
	add("not used", r.Unused)
	return text
}

// Load is [ReadWeights] and then [Restore].
func Load(g *graph.Graph, path string, o LoadOptions) (LoadReport, error) {
	file, err := ReadWeights(path)
	if err != nil {
		return LoadReport{}, err
	}
	report, err := Restore(g, file, o)
	if err != nil {
		return report, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// Restore sets the parameters and the state of a model that has been built, as [graph.Graph.Restore] does, but from
// part of a file and under other names. It leaves an optimiser's state alone. After an error nothing has changed.
func Restore(g *graph.Graph, file safetensors.File, o LoadOptions) (report LoadReport, err error) {
	if err := g.Err(); err != nil {
		return report, err
	}
	sources, err := o.sources(file)
	if err != nil {
		return report, err
	}
	chosen := safetensors.File{Tensors: map[string]ir.Tensor{}, Metadata: file.Metadata}
	if !o.Partial { // The graph then finds all that is wrong.
		for name, source := range sources {
			chosen.Tensors[name] = file.Tensors[source]
		}
	}
	unused := maps.Clone(file.Tensors)
	for _, leaf := range g.Leaves(graph.Parameter, graph.Frozen, graph.State) {
		e := g.Expr(leaf)
		source, isStored := sources[e.Name]
		stored := file.Tensors[source]
		switch {
		case isStored && slices.Equal(stored.Shape, e.Type.Shape) && stored.DType.IsFloat() == e.Type.DType.IsFloat():
			report.Loaded = append(report.Loaded, e.Name)
			chosen.Tensors[e.Name] = stored
			delete(unused, source)
			continue
		case isStored:
			report.Mismatched = append(report.Mismatched, e.Name)
			delete(unused, source)
		case !strings.HasPrefix(e.Name, graph.DropoutPrefix):
			report.Missing = append(report.Missing, e.Name)
		}
		if o.Partial {
			if chosen.Tensors[e.Name], _, err = e.Value(); err != nil {
				return LoadReport{}, err
			}
		}
	}
	report.Unused = slices.Sorted(maps.Keys(unused))
	slices.Sort(report.Loaded)
	slices.Sort(report.Missing)
	slices.Sort(report.Mismatched)
	if len(report.Loaded) == 0 {
		const examples = 3
		return report, fmt.Errorf("no tensor fits the model: the file has names such as %q, and the model such as %q",
			report.Unused[:min(examples, len(report.Unused))], report.Missing[:min(examples, len(report.Missing))])
	}
	if err := g.Restore(chosen); err != nil {
		report.Loaded = nil
		return report, err
	}
	return report, nil
}

// sources maps the names in the model to those in the file.
func (o LoadOptions) sources(file safetensors.File) (map[string]string, error) {
	sources := map[string]string{}
	for _, source := range slices.Sorted(maps.Keys(file.Tensors)) {
		name, isTaken := strings.CutPrefix(source, o.Prefix)
		if !isTaken || strings.HasPrefix(source, graph.OptimiserPrefix) {
			continue
		}
		if o.Rename != nil {
			name = o.Rename(name)
		}
		if name == "" {
			continue
		}
		if other, collides := sources[name]; collides {
			return nil, fmt.Errorf("both %q and %q are renamed to %q", other, source, name)
		}
		sources[name] = source
	}
	return sources, nil
}
