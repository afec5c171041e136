package mirror

import (
	"weak"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Leaf is the value that is bound to a node. It does not expose that value, and so is valid only while the store's lock is held.
type Leaf struct {
	ir.Tensor      // in the host's memory, where it may be stale until [Leaf.Pull]
	Shared    bool // Data is the value's own memory, and not a packed copy of a view

	store    *Store
	node     *gorgonia.Node
	unsynced *Unsynced // nil unless that is the node's value
}

// Leaf looks up a node's value. That takes on the declared shape if it is of that size, as Gorgonia takes (4) for (4, 1).
func (s *Store) Leaf(n *gorgonia.Node, declared ir.Shape) (l Leaf, err error) {
	l = Leaf{store: s, node: n}
	if u, ok := n.Value().(*Unsynced); ok && u.store == s && u.id == n.ID() {
		s.mutex.Lock()
		if s.tensors[u.id] == u {
			l.Tensor, l.Shared, l.unsynced = ir.Tensor{Type: u.t, Data: u.host}, true, u
		}
		s.mutex.Unlock()
	}
	if l.unsynced == nil {
		l.Tensor, l.Shared, err = values.Read(n.Value())
	}
	if l.Shape.Size() == declared.Size() {
		l.Shape = declared
	}
	return l, err
}

// Expose is [Leaf.Pull] for a caller that hands Data on to the program.
func (l Leaf) Expose() error {
	if l.unsynced == nil {
		return nil
	}
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	return l.unsynced.expose()
}

// Write overwrites the value with a tensor of its type. The caller holds the lock for writing.
func (l Leaf) Write(t ir.Tensor) error {
	if l.unsynced == nil {
		return values.Write(l.node.Value(), t)
	}
	copy(l.Data, t.Data)
	return l.Changed(nil)
}

// Pull brings the newest values to the host's memory.
func (l Leaf) Pull() error {
	if l.unsynced == nil {
		return nil
	}
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	return l.unsynced.pull()
}

// On returns the newest values in a device's memory.
func (l Leaf) On(d device.Remote) (device.Buffer, error) {
	if len(l.Data) == 0 {
		return device.Buffer{}, nil
	}
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	u, err := l.track()
	if err != nil {
		return device.Buffer{}, err
	}
	return u.push(d)
}

// Version returns a number that changes when the values do.
func (l Leaf) Version() (uint64, error) {
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	u, err := l.track()
	if err != nil {
		return 0, err
	}
	return u.version, nil
}

// Changed reports a write to the buffer that [Leaf.On] gave for a device, or with nil to the host's memory.
func (l Leaf) Changed(on device.Remote) error {
	if len(l.Data) == 0 || on == nil && l.unsynced == nil { // the hash finds a change to exposed memory
		return nil
	}
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	u := l.entry()
	u.changedOn(on)
	if u.private {
		return nil
	}
	return u.pull()
}

// track returns the leaf's entry in the store, with any edit taken into account. It needs the store's mutex.
func (l Leaf) track() (*Unsynced, error) {
	u := l.entry()
	if u == nil {
		if replaced := l.store.tensors[l.node.ID()]; replaced != nil {
			// The program may have kept the replaced value. If that cannot be brought back, using it gives the error.
			_ = replaced.expose()
			if err := replaced.freeCopies(); err != nil {
				return nil, err
			}
		}
		u = &Unsynced{
			store: l.store, node: weak.Make(l.node), id: l.node.ID(), t: ir.Type{DType: l.DType, Shape: ir.Shape(l.node.Shape())},
			dtype: l.node.Value().Dtype(), host: l.Data,
		}
		u.changedOn(nil)
		l.store.tensors[u.id] = u
		l.store.inUse.Store(true)
	}
	u.findEdits()
	return u, nil
}

// entry returns nil if the store does not know the leaf, or if the node has been bound to other memory since.
func (l Leaf) entry() *Unsynced {
	if l.unsynced != nil {
		return l.unsynced
	}
	if u := l.store.tensors[l.node.ID()]; u != nil && device.HostBuffer(u.host) == device.HostBuffer(l.Data) {
		return u
	}
	return nil
}
