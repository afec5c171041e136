package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// readCheckpoint finds where the run stands.
func (r *Run) readCheckpoint() error {
	path := r.folder.path(LastFile)
	file, err := safetensors.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r.startOver()
	}
	if err != nil {
		return err
	}
	var p position
	switch err := json.Unmarshal([]byte(file.Metadata[positionKey]), &p); {
	case p.Format > positionFormat:
		return fmt.Errorf("%s: the run's format %d is newer than this eddy, which reads %d", path, p.Format, positionFormat)
	case err != nil || p.Format < 1 || !p.Saved || p.Samples < p.Step || p.Step < max(p.Recorded, 0):
		return fmt.Errorf("%s is not the checkpoint of a run: its metadata %s is missing or damaged", path, positionKey)
	}
	r.position, r.stored = p, &file
	return nil
}

// startOver takes up a run without a checkpoint, unless it has had one: its weights may be all that was kept.
func (r *Run) startOver() error {
	if records, _ := r.folder.Records(); len(records) > 0 && records[len(records)-1].Step() > 0 {
		return fmt.Errorf("%s is missing, so the run cannot go on", r.folder.path(LastFile))
	}
	return r.folder.Settings(&r.position.Settings)
}

// restore loads the checkpoint, if there is one, and gives every rank the values of rank 0.
func (l *loop) restore() error {
	l.saved = saving{l.Step(), time.Now().Add(saveInterval)}
	err := l.team.onLeader(func() error {
		if l.stored == nil {
			return nil
		}
		if err := l.graph.Restore(*l.stored); err != nil {
			return fmt.Errorf("%s: %w", l.folder.path(LastFile), err)
		}
		return nil
	})
	if l.stored = nil; err != nil || l.team.Size() == 1 {
		return err
	}
	leaves, err := l.graph.Exprs(l.graph.Leaves(graph.Parameter, graph.Frozen, graph.State, graph.OptimiserState)...)
	if err := l.team.agree(err); err != nil {
		return err
	}
	file := safetensors.File{Tensors: map[string]ir.Tensor{}}
	for _, leaf := range leaves {
		data, err := l.team.fromLeader(func() ([]byte, error) {
			value, _, err := leaf.Value()
			return slices.Clone(value.Data), err
		})
		if err != nil {
			return err
		}
		file.Tensors[leaf.Name] = ir.Tensor{Type: leaf.Type, Data: data}
	}
	return l.team.agree(l.graph.Restore(file))
}
