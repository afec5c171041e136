package exec

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// input is a leaf's value in one run. It is fed from the host, fed from a device, or bound to the leaf's node.
type input struct {
	// Leaf has only its Tensor set unless the value is bound. The tensor's data may be stale or missing: use read.
	mirror.Leaf
	leaf     *graph.Expr
	resident *Resident // if it is fed from a device
	// persistent is true if it may stay on a device between runs.
	persistent bool
}

// bind finds the value of each of the query's leaves.
func (m *Machine) bind(q *query, feed Feed) ([]input, error) {
	for n := range feed {
		if err := m.checkFed(n); err != nil {
			return nil, err
		}
	}
	inputs := make([]input, len(q.leaves))
	for i, leaf := range q.leaves {
		in, n := &inputs[i], leaf.Node()
		in.leaf = leaf
		var err error
		if value, fed := feed[n]; fed {
			err = in.setFed(value)
		} else {
			err = m.setBound(in, n)
		}
		if err != nil {
			return nil, err
		}
		got, want := in.Type, leaf.Type
		if got.DType != want.DType || len(got.Shape) != len(want.Shape) || leaf.Role != graph.Input && !got.Equal(want) {
			return nil, fmt.Errorf("%v is %v, but its value is %v", leaf, want, got)
		}
	}
	return inputs, nil
}

func (m *Machine) checkFed(n *graph.Node) error {
	if n == nil || n.Graph() != m.graph.ExprGraph || n.Op() != nil {
		return errors.New("only the inputs and the parameters of the machine's graph can be fed")
	}
	return nil
}

func (in *input) setFed(value gorgonia.Value) (err error) {
	in.resident, _ = value.(*Resident)
	if in.resident != nil {
		in.Type = in.resident.t
		err = in.resident.check()
	} else {
		in.Tensor, _, err = values.Read(value)
	}
	if err != nil {
		return fmt.Errorf("feeding %v: %w", in.leaf, err)
	}
	return nil
}

func (m *Machine) setBound(in *input, n *graph.Node) (err error) {
	if n == nil || n.Value() == nil {
		return fmt.Errorf("%v has no value", in.leaf)
	}
	in.Leaf, err = m.store.Leaf(n, in.leaf.Type.Shape)
	in.persistent = in.Shared && in.leaf.Role != graph.Input && !m.shared
	return in.withName(err)
}

// read returns the newest value, in the host's memory.
func (in *input) read() (ir.Tensor, error) {
	if in.resident != nil {
		t, err := in.resident.download()
		return t, in.withName(err)
	}
	return in.Tensor, in.withName(in.Pull())
}

// bufferOn returns the newest value in a device's memory, or with nil in the host's.
func (in *input) bufferOn(d device.Remote) (device.Buffer, error) {
	switch {
	case in.resident != nil:
		return in.resident.buffer, nil
	case d == nil:
		t, err := in.read()
		return device.HostBuffer(t.Data), err
	}
	buffer, err := in.On(d)
	return buffer, in.withName(err)
}

// snapshot returns a copy of the newest value.
func (in *input) snapshot() ([]byte, error) {
	value, err := in.read()
	if err != nil {
		return nil, err
	}
	copied, err := memory.Alloc(len(value.Data))
	copy(copied, value.Data)
	return copied, in.withName(err)
}

// withName puts the leaf's name before an error that is not nil.
func (in *input) withName(err error) error {
	if err != nil {
		return fmt.Errorf("%v: %w", in.leaf, err)
	}
	return nil
}

// protectFromUpdates makes sure that each update changes its own target and nothing else. An input that
// shares a target's memory is replaced by a copy. A parameter that does is an error, since a copy would not keep it as it is.
func (v *variant) protectFromUpdates(inputs []input) error {
	if !v.Exclusive {
		return nil
	}
	updated := make([]bool, len(inputs))
	for _, use := range v.Inputs {
		updated[use.Slot] = use.Changed
		if use.Changed && !inputs[use.Slot].Shared {
			return fmt.Errorf("%v is updated in place, so it cannot be fed, nor be a view with gaps", inputs[use.Slot].leaf)
		}
	}
	blocks := make([][]byte, len(inputs))
	for slot := range inputs {
		blocks[slot] = inputs[slot].Data
	}
	for _, pair := range memory.Overlaps(blocks) {
		target, other := pair[0], pair[1]
		if !updated[target] {
			target, other = other, target
		}
		if !updated[target] {
			continue
		}
		in := &inputs[other]
		if updated[other] || in.Shared && in.leaf.Role != graph.Input {
			return fmt.Errorf("%v is updated in place, but shares its memory with %v: give each a tensor of its own, or use one node for both",
				inputs[target].leaf, in.leaf)
		}
		copied, err := in.snapshot()
		if err != nil {
			return err
		}
		in.Leaf = mirror.Leaf{Tensor: ir.Tensor{Type: in.Type, Data: copied}}
	}
	return nil
}
