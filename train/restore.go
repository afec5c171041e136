package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// savedRoles are those of the leaves that a checkpoint holds.
var savedRoles = []graph.Role{graph.Parameter, graph.Frozen, graph.State, graph.OptimiserState, graph.OptionalState}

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
	r.position = p
	r.stored = &file
	return nil
}

// startOver starts a run that has no checkpoint again. It refuses if the log shows that the run
// had got further: its checkpoint was then deleted, and starting again would overwrite its weights.
func (r *Run) startOver() error {
	if records, _ := r.folder.Records(); len(records) > 0 && records[len(records)-1].Step() > 0 {
		return fmt.Errorf("%s is missing, so the run cannot go on", r.folder.path(LastFile))
	}
	return r.folder.Settings(&r.position.Settings)
}

// restore loads the checkpoint, if there is one, and gives every rank the values of rank 0.
func (l *loop) restore() error {
	l.saved = saving{step: l.Step(), next: time.Now().Add(saveInterval)}
	err := l.team.onLeader(func() error {
		if l.stored == nil {
			return nil
		}
		if err := l.graph.Restore(*l.stored); err != nil {
			return fmt.Errorf("%s: %w", l.folder.path(LastFile), err)
		}
		return nil
	})
	l.stored = nil
	if err != nil {
		return err
	}
	return l.copyFromLeader(savedRoles...)
}

// copyFromLeader gives every rank the values that rank 0 has for the leaves of some roles.
func (l *loop) copyFromLeader(roles ...graph.Role) error {
	if l.team.Size() == 1 {
		return nil
	}
	leaves, err := l.graph.Exprs(l.graph.Leaves(roles...)...)
	if err := l.team.agree(err); err != nil {
		return err
	}
	different := map[string]ir.Tensor{}
	for _, leaf := range leaves {
		own, _, err := leaf.Value()
		if err := l.team.agree(err); err != nil {
			return err
		}
		leaders, err := l.team.fromLeader(func() ([]byte, error) { return own.Data, nil })
		if err != nil {
			return err
		}
		if !bytes.Equal(own.Data, leaders) {
			different[leaf.Name] = ir.Tensor{Type: leaf.Type, Data: leaders}
		}
	}
	return l.team.agree(l.overwrite(different))
}

// overwrite sets some leaves, by name. [graph.Graph.Restore] needs a whole checkpoint, so the others get their own values.
func (l *loop) overwrite(tensors map[string]ir.Tensor) error {
	if len(tensors) == 0 {
		return nil
	}
	for _, n := range l.graph.Leaves(savedRoles...) {
		if _, given := tensors[n.Name()]; given {
			continue
		}
		own, _, err := l.graph.Expr(n).Value()
		if err != nil {
			return err
		}
		tensors[n.Name()] = own
	}
	return l.graph.Restore(safetensors.File{Tensors: tensors})
}
