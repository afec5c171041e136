// Package mirror keeps copies of the host's tensors on devices, and knows which copy is the newest.
package mirror

import (
	"errors"
	"fmt"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/eddy/eddy/device"
)

// Store holds the copies of one graph's leaves, each under a key. Callers hand in a leaf's
// present memory on the host, so the store sees when that has been replaced. Its zero value is ready.
type Store struct {
	mutex    sync.Mutex
	entries  map[int64]*entry
	links    Links
	versions uint64
	used     atomic.Bool
}

type entry struct {
	host    []byte
	sample  uint64 // of host, when it was last the newest
	version uint64
	copies  map[device.Remote]*replica
	ahead   device.Remote // the device whose copy is newer than the host's, if any
}

type replica struct {
	device.Buffer
	version uint64
}

// InUse reports whether the store knows any leaf.
func (s *Store) InUse() bool { return s.used.Load() }

// Pull makes the host's memory the newest.
func (s *Store) Pull(key int64, host []byte) error {
	if !s.InUse() {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.entries[key] == nil {
		return nil
	}
	e, err := s.look(key, host)
	return errors.Join(err, s.pull(e))
}

// Version returns a number that changes when the leaf does.
func (s *Store) Version(key int64, host []byte) (uint64, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e, err := s.look(key, host)
	return e.version, err
}

// On returns the newest value in a device's memory.
func (s *Store) On(d device.Remote, key int64, host []byte) (device.Buffer, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e, err := s.look(key, host)
	if err != nil {
		return device.Buffer{}, err
	}
	r := e.copies[d]
	if r == nil {
		r = new(replica)
		if r.Buffer, err = d.Alloc(len(host)); err != nil {
			return device.Buffer{}, err
		}
		e.copies[d] = r
	}
	if r.version != e.version {
		if err := s.pull(e); err != nil {
			return device.Buffer{}, err
		}
		if err := s.links.Upload(d, r.Buffer, host); err != nil {
			return device.Buffer{}, err
		}
		r.version = e.version
	}
	return r.Buffer, nil
}

// Change declares all copies old but one: that which [Store.On] gave for a device, or with nil the host's.
func (s *Store) Change(on device.Remote, key int64) {
	if !s.InUse() {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if e := s.entries[key]; e != nil {
		if s.renew(e); on != nil {
			e.ahead, e.copies[on].version = on, e.version
		}
	}
}

// Sync pulls every leaf, and then does what [Store.Drop] does. A leaf that cannot be pulled keeps its copies.
func (s *Store) Sync() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for key, e := range s.entries {
		_, conflict := s.look(key, e.host)
		if err = errors.Join(err, conflict, s.pull(e)); e.ahead == nil {
			err = errors.Join(err, s.forget(key))
		}
	}
	s.used.Store(len(s.entries) > 0)
	return errors.Join(err, s.links.Close())
}

// Drop frees all that the store holds on devices.
func (s *Store) Drop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for key := range s.entries {
		_ = s.forget(key) // nobody is left to tell
	}
	_ = s.links.Close()
}

func (s *Store) forget(key int64) (err error) {
	for d, r := range s.entries[key].copies {
		err = errors.Join(err, d.Free(r.Buffer))
	}
	delete(s.entries, key)
	return err
}

// look returns a leaf's entry, once that has taken in what became of the host's memory.
func (s *Store) look(key int64, host []byte) (*entry, error) {
	if s.entries == nil {
		s.entries, s.links = map[int64]*entry{}, Links{}
	}
	e := s.entries[key]
	if e == nil {
		e = &entry{copies: map[device.Remote]*replica{}}
		s.entries[key] = e
		s.used.Store(true)
	}
	seen, replaced := sample(host), device.HostBuffer(host) != device.HostBuffer(e.host)
	switch {
	case !replaced && seen == e.sample:
	case !replaced && e.ahead != nil:
		e.sample = seen
		return e, fmt.Errorf("its value was changed in place while a newer one was on %s, so that change is lost: call Graph.Sync before making one", e.ahead.Name())
	default:
		e.host, e.sample = host, seen
		s.renew(e)
	}
	return e, nil
}

func (s *Store) renew(e *entry) {
	s.versions++
	e.version, e.ahead = s.versions, nil
}

func (s *Store) pull(e *entry) error {
	if e.ahead == nil {
		return nil
	}
	err := s.links.Download(e.ahead, e.host, e.copies[e.ahead].Buffer)
	if e.sample = sample(e.host); err == nil {
		e.ahead = nil
	}
	return err
}

var seed = maphash.MakeSeed()

// sample hashes a small tensor, or stretches all over a large one. That shows what a solver has done to it unseen.
func sample(data []byte) (sum uint64) {
	const whole, stretches, length = 4096, 32, 64
	if len(data) <= whole {
		return maphash.Bytes(seed, data)
	}
	for i := range stretches {
		sum = sum*31 + maphash.Bytes(seed, data[(len(data)-length)/(stretches-1)*i:][:length])
	}
	return sum
}
