package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Stage keeps a feed and results on their devices, in memory that it uses again in each call. With
// two stages, one batch uploads while a step runs on the other. One goroutine uses a stage at a time.
type Stage struct {
	machine *Machine
	*stageMemory
	onHost map[int]ir.Tensor // results
}

// stageMemory is what a stage has on devices. It is apart from the stage, so that a cleanup can free it.
type stageMemory struct {
	mutex   sync.Mutex
	links   mirror.Links
	tensors map[any]*deviceTensor // by the int64 id of the node that is fed, or the result's number
}

// deviceTensor is the memory of one tensor. Its buffer is empty once that has been freed.
type deviceTensor struct {
	t      ir.Type
	on     device.Remote
	buffer device.Buffer
}

// Stage returns an empty stage.
func (m *Machine) Stage() *Stage {
	s := &Stage{m, &stageMemory{links: mirror.Links{}, tensors: map[any]*deviceTensor{}}, map[int]ir.Tensor{}}
	runtime.AddCleanup(s, func(m *stageMemory) { _ = m.close() }, s.stageMemory)
	return s
}

// Load uploads each tensor whose input is placed on a device with memory of its own, by an annotation or
// by [On]. The feed that it returns is valid until the next Load, and has the other tensors as they were.
func (s *Stage) Load(feed Feed) (Feed, error) {
	loaded := make(Feed, len(feed))
	for n, value := range feed {
		if err := s.machine.checkFed(n); err != nil {
			return nil, err
		}
		var err error
		if loaded[n], err = s.load(n, value); err != nil {
			return nil, fmt.Errorf("feeding %v: %w", s.machine.graph.Expr(n), err)
		}
	}
	return loaded, nil
}

func (s *Stage) load(n *graph.Node, value gorgonia.Value) (gorgonia.Value, error) {
	d, err := s.machine.open(cmp.Or(s.machine.graph.Expr(n).Device(), s.machine.fallback, partition.Host))
	if _, isResident := value.(*Resident); err != nil || isResident || partition.Memory(d) == nil {
		return value, err
	}
	t, _, err := values.Read(value)
	if err != nil || len(t.Shape) == 0 || len(t.Data) == 0 { // a scalar may be a size or a mode, which the host reads
		return value, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	r, err := s.tensorFor(n.ID(), t.Type, partition.Memory(d))
	if err != nil {
		return nil, err
	}
	return r, s.links.Upload(r.on, r.buffer, t.Data)
}

// Run is [Machine.Run], but leaves each result where it is computed: a [*Resident] on a
// device with memory of its own, and else a *tensor.Dense. They are valid until the next Run.
func (s *Stage) Run(ctx context.Context, feed Feed, fetch ...*graph.Node) ([]gorgonia.Value, error) {
	q, err := s.machine.query(fetch)
	if err != nil {
		return nil, err
	}
	results := make([]gorgonia.Value, len(fetch))
	err = s.machine.execute(ctx, request{query: q, leave: true}, feed, func(i int, t ir.Type, on device.Remote, inputs, _ []device.Buffer) (b device.Buffer, err error) {
		if on == nil {
			if !s.onHost[i].Equal(t) || s.onHost[i].Data == nil || overlaps(s.onHost[i], inputs) {
				s.onHost[i], err = values.Alloc(t)
			}
			return device.HostBuffer(s.onHost[i].Data), err
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if old := s.tensors[i]; old != nil && slices.ContainsFunc(inputs, old.buffer.Overlaps) {
			return b, errors.New("the stage's last result is fed to the run that overwrites it: take turns with two stages")
		}
		r, err := s.tensorFor(i, t, on)
		if err != nil {
			return b, err
		}
		results[i] = r
		return r.buffer, nil
	})
	if err != nil {
		return nil, err
	}
	for i := range results {
		if t := s.onHost[i]; results[i] == nil {
			results[i] = values.Dense(t, values.Dtype(t.DType))
		}
	}
	return results, nil
}

// Close frees the stage's memory, as the collector does once neither the stage nor a tensor of it is in use.
func (s *Stage) Close() error { return s.close() }

// tensorFor returns the tensor for a key. It reuses the memory of the last one, if that has the same type and device.
func (s *Stage) tensorFor(key any, t ir.Type, on device.Remote) (*Resident, error) {
	if a := s.tensors[key]; a == nil || a.on != on || !a.t.Equal(t) {
		if err := s.free(key); err != nil {
			return nil, err
		}
		buffer, err := on.Alloc(t.Bytes())
		if err != nil {
			return nil, err
		}
		s.tensors[key] = &deviceTensor{t, on, buffer}
	}
	return &Resident{s.tensors[key], s}, nil
}

func (m *stageMemory) free(key any) (err error) {
	if r := m.tensors[key]; r != nil {
		err = r.on.Free(r.buffer)
		r.buffer = device.Buffer{}
		delete(m.tensors, key)
	}
	return err
}

func (m *stageMemory) close() (err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for key := range m.tensors {
		err = errors.Join(err, m.free(key))
	}
	return errors.Join(err, m.links.Close())
}
