package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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

// deviceTensor is one tensor in a device's memory.
type deviceTensor struct {
	t       ir.Type
	on      device.Remote
	buffer  device.Buffer // empty if the tensor is
	expired atomic.Bool   // the buffer has been freed, or holds a later tensor
}

// Stage returns an empty stage.
func (m *Machine) Stage() *Stage {
	s := &Stage{m, &stageMemory{links: mirror.Links{}, tensors: map[any]*deviceTensor{}}, map[int]ir.Tensor{}}
	runtime.AddCleanup(s, func(m *stageMemory) { _ = m.close() }, s.stageMemory)
	return s
}

// Load uploads each tensor whose input is placed on a device with memory of its own, by an annotation or
// by [On]. The feed that it returns is valid until the next Load of those inputs, and has the other tensors as they were.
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
	r, err := s.replace(n.ID(), t.Type, partition.Memory(d))
	if err != nil {
		return nil, err
	}
	return r, s.links.Upload(r.on, r.buffer, t.Data)
}

// Run is [Machine.Run], but leaves each result where it is computed: a [*Resident] on a
// device with memory of its own, and else a *tensor.Dense. The next Run uses their memory again.
func (s *Stage) Run(ctx context.Context, feed Feed, fetch ...*graph.Node) ([]gorgonia.Value, error) {
	q, err := s.machine.query(fetch)
	if err != nil {
		return nil, err
	}
	results := make([]gorgonia.Value, len(fetch))
	output := func(i int, t ir.Type, on device.Remote, inputs, _ []device.Buffer) (device.Buffer, error) {
		if on == nil {
			return s.hostResult(i, t, inputs)
		}
		r, err := s.deviceResult(i, t, on, inputs)
		if err != nil {
			return device.Buffer{}, err
		}
		results[i] = r
		return r.buffer, nil
	}
	if err := s.machine.execute(ctx, request{query: q, leave: true}, feed, output); err != nil {
		return nil, err
	}
	for i := range results {
		if results[i] == nil {
			results[i] = values.Dense(s.onHost[i], values.Dtype(s.onHost[i].DType))
		}
	}
	return results, nil
}

func (s *Stage) hostResult(i int, t ir.Type, inputs []device.Buffer) (_ device.Buffer, err error) {
	if last := s.onHost[i]; last.Data == nil || !last.Equal(t) || overlaps(last, inputs) {
		s.onHost[i], err = values.Alloc(t)
	}
	return device.HostBuffer(s.onHost[i].Data), err
}

func (s *Stage) deviceResult(i int, t ir.Type, on device.Remote, inputs []device.Buffer) (*Resident, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if last := s.tensors[i]; last != nil && slices.ContainsFunc(inputs, last.buffer.Overlaps) {
		return nil, errors.New("the stage's last result is fed to the run that overwrites it: take turns with two stages")
	}
	return s.replace(i, t, on)
}

// Close frees the stage's memory, as the collector does once neither the stage nor a tensor of it is in use.
func (s *Stage) Close() error { return s.close() }

// replace makes a new tensor for a key. The last one expires, and passes on its memory if that has the same size and device.
func (s *Stage) replace(key any, t ir.Type, on device.Remote) (_ *Resident, err error) {
	next := &deviceTensor{t: t, on: on}
	if last := s.tensors[key]; last != nil && last.on == on && last.buffer.Size == t.Bytes() {
		last.expired.Store(true)
		next.buffer = last.buffer
	} else if err = s.free(key); err == nil && t.Bytes() > 0 {
		next.buffer, err = on.Alloc(t.Bytes())
	}
	if err != nil {
		return nil, err
	}
	s.tensors[key] = next
	return &Resident{next, s}, nil
}

func (m *stageMemory) free(key any) error {
	last := m.tensors[key]
	if last == nil {
		return nil
	}
	delete(m.tensors, key)
	last.expired.Store(true)
	if last.buffer.Size == 0 {
		return nil
	}
	return last.on.Free(last.buffer)
}

func (m *stageMemory) close() (err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for key := range m.tensors {
		err = errors.Join(err, m.free(key))
	}
	return errors.Join(err, m.links.Close())
}
