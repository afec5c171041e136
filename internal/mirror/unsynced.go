package mirror

import (
	"errors"
	"fmt"
	"hash/maphash"
	"weak"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Unsynced is a leaf's tensor with its copies on devices. It is the value of the leaf's node
// from the first run on a device until Graph.Sync, which puts a *tensor.Dense in its place.
type Unsynced struct {
	store *Store
	node  weak.Pointer[gorgonia.Node]
	id    int64 // the node's
	t     ir.Type
	dtype tensor.Dtype

	host    []byte
	private bool
	hash    uint64 // of host, as it was last seen while exposed
	version uint64 // of the newest values
	copies  []*replica
	newerOn device.Remote // the device whose copy is newer than host, if any
	retry   backoff
}

// replica is a copy in a device's memory.
type replica struct {
	device.Buffer
	on      device.Remote
	version uint64
}

var _ gorgonia.Value = (*Unsynced)(nil)

// OnHost returns an ordinary value with the newest elements. Later runs see edits to it, and keep it up to date.
func (u *Unsynced) OnHost() (gorgonia.Value, error) {
	u.store.mutex.Lock()
	defer u.store.mutex.Unlock()
	if err := u.expose(); err != nil {
		return nil, err
	}
	return u.hostValue(), nil
}

// Data is that of [Unsynced.OnHost], or nil if the device has broken down.
func (u *Unsynced) Data() any {
	value, err := u.OnHost()
	if err != nil {
		return nil
	}
	return value.Data()
}

// Uintptr is like [Unsynced.Data].
func (u *Unsynced) Uintptr() uintptr {
	value, err := u.OnHost()
	if err != nil {
		return 0
	}
	return value.Uintptr()
}

func (u *Unsynced) Shape() tensor.Shape { return tensor.Shape(u.t.Shape).Clone() }
func (u *Unsynced) Size() int           { return u.t.Shape.Size() }
func (u *Unsynced) Dtype() tensor.Dtype { return u.dtype }
func (u *Unsynced) MemSize() uintptr    { return uintptr(u.t.Bytes()) }

// Format prints the newest elements.
func (u *Unsynced) Format(s fmt.State, verb rune) {
	u.store.mutex.Lock()
	defer u.store.mutex.Unlock()
	if err := u.pull(); err != nil {
		_, _ = fmt.Fprintf(s, "<%v>", err)
		return
	}
	u.hostValue().Format(s, verb)
}

// Clone returns an ordinary value with a copy of the newest elements, for gorgonia.CloneValue.
func (u *Unsynced) Clone() (any, error) {
	u.store.mutex.Lock()
	defer u.store.mutex.Unlock()
	if err := u.pull(); err != nil {
		return nil, err
	}
	return gorgonia.CloneValue(u.hostValue())
}

// The methods below need the store's mutex.

func (u *Unsynced) hostValue() gorgonia.Value {
	return values.Value(ir.Tensor{Type: u.t, Data: u.host}, u.dtype)
}

// copyOn returns nil if the device has no copy.
func (u *Unsynced) copyOn(d device.Remote) *replica {
	for _, r := range u.copies {
		if r.on == d {
			return r
		}
	}
	return nil
}

func (u *Unsynced) expose() error {
	if err := u.pull(); err != nil {
		return err
	}
	if u.private {
		u.private = false
		u.hash = maphash.Bytes(seed, u.host)
	}
	return nil
}

var seed = maphash.MakeSeed()

// findEdits makes the copies stale if the program has changed the host's memory.
func (u *Unsynced) findEdits() {
	if u.private {
		return
	}
	if hash := maphash.Bytes(seed, u.host); hash != u.hash {
		u.hash = hash
		u.changedOn(nil)
	}
}

// changedOn makes every copy stale but that on a device, or with nil the host's.
func (u *Unsynced) changedOn(d device.Remote) {
	u.store.versions++
	u.version = u.store.versions
	u.newerOn = d
	if d != nil {
		u.copyOn(d).version = u.version
	}
}

// pull brings the newest values to the host's memory.
func (u *Unsynced) pull() error {
	if u.newerOn == nil {
		return nil
	}
	newest := u.copyOn(u.newerOn)
	if newest == nil {
		return fmt.Errorf("the newest values were lost when %s broke down", u.newerOn.Name())
	}
	err := u.store.links.Download(u.newerOn, u.host, newest.Buffer)
	if !u.private {
		u.hash = maphash.Bytes(seed, u.host)
	}
	if err != nil {
		return fmt.Errorf("copying the newest values from %s: %w", u.newerOn.Name(), err)
	}
	u.newerOn = nil
	return nil
}

// push brings the newest values to a device's memory.
func (u *Unsynced) push(d device.Remote) (device.Buffer, error) {
	r := u.copyOn(d)
	if r == nil {
		buffer, err := d.Alloc(len(u.host))
		if err != nil {
			return device.Buffer{}, err
		}
		r = &replica{Buffer: buffer, on: d}
		u.copies = append(u.copies, r)
	}
	if r.version == u.version {
		return r.Buffer, nil
	}
	if err := u.pull(); err != nil {
		return device.Buffer{}, err
	}
	if err := u.store.links.Upload(d, r.Buffer, u.host); err != nil {
		return device.Buffer{}, err
	}
	r.version = u.version
	return r.Buffer, nil
}

func (u *Unsynced) freeCopies() (err error) {
	for _, r := range u.copies {
		err = errors.Join(err, r.on.Free(r.Buffer))
	}
	u.copies = nil
	return err
}
