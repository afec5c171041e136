package exec

import (
	"errors"
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/plan"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/mirror"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// input is a leaf's value in one run.
type input struct {
	ir.Tensor // its data is missing for a resident, and may be old for a leaf that is not fed
	leaf      *graph.Expr
	resident  *Resident
	mirrors   *mirror.Store // nil if it is fed
	writable  bool          // an update can change it in place
	settles   bool          // it may stay on a device between runs
}

// bind finds each leaf's value.
func (m *Machine) bind(q *query, feed Feed) (inputs []input, err error) {
	for n := range feed {
		if err := m.checkFed(n); err != nil {
			return nil, err
		}
	}
	inputs = make([]input, len(q.leaves))
	for i, leaf := range q.leaves {
		in := &inputs[i]
		value, fed := feed[leaf.Node()]
		if in.leaf = leaf; !fed {
			if in.Tensor, in.writable, err = leaf.Bound(); err != nil {
				return nil, err
			}
			in.mirrors, in.settles = m.graph.Mirrors(), in.writable && leaf.Role != graph.Input && !m.shared
		} else if in.resident, _ = value.(*Resident); in.resident != nil {
			in.Type, err = in.resident.t, in.resident.check()
		} else {
			in.Tensor, _, err = values.Read(value)
		}
		if err != nil {
			return nil, fmt.Errorf("feeding %v: %w", leaf, err)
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

// read returns the newest value, in the host's memory.
func (in input) read() (t ir.Tensor, err error) {
	if t = in.Tensor; in.resident != nil {
		t, err = in.resident.download()
	} else if in.mirrors != nil {
		err = in.mirrors.Pull(in.leaf.Serial(), in.Data)
	}
	return t, in.blame(err)
}

// buffer returns the newest value where a plan wants it, and takes note if that is to change it.
func (in input) buffer(want plan.Input) (b device.Buffer, err error) {
	switch {
	case in.resident != nil:
		return in.resident.buffer, nil
	case want.Memory == nil:
		_, err = in.read()
		b = device.HostBuffer(in.Data)
	default:
		if !in.settles { // Gorgonia or the user may have changed it
			_, err = in.read()
			in.mirrors.Change(nil, in.leaf.Serial())
		}
		if err == nil {
			b, err = in.mirrors.On(want.Memory, in.leaf.Serial(), in.Data)
			err = in.blame(err)
		}
	}
	if want.Changed && err == nil {
		in.mirrors.Change(want.Memory, in.leaf.Serial())
	}
	return b, err
}

// version changes when a leaf that is not fed does.
func (in input) version() (uint64, error) {
	version, err := in.mirrors.Version(in.leaf.Serial(), in.Data)
	return version, in.blame(err)
}

func (in input) blame(err error) error {
	if err != nil {
		return fmt.Errorf("%v: %w", in.leaf, err)
	}
	return nil
}
