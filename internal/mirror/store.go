// Package mirror keeps copies of a graph's parameters and state on devices, and sees to it that no copy is used while it is stale.
//
// Go gives no notice when a tensor is read or written. So a tensor is in one of two states:
//
//   - Exposed: the program may have a reference to its memory. Each run hashes all of it to find edits, and copies each update back.
//   - Private: only this package has one. Runs neither scan nor copy it. The node's value is an [Unsynced], through
//     which any access brings the newest values to the host and exposes them.
//
// Every tensor starts out exposed, and [Store.MakePrivate] changes that where it can.
package mirror

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"golang.org/x/sync/semaphore"
	"gorgonia.org/gorgonia"
)

// Store holds the copies of one graph's leaves, and the readers-writer lock on the leaves' values. Runs that
// update them and Graph.Load hold that lock for writing; other runs and Graph.Save hold it for reading.
type Store struct {
	lock *semaphore.Weighted // a reader takes one unit, and a writer all

	mutex    sync.Mutex          // guards what follows, and every Unsynced of the store
	tensors  map[int64]*Unsynced // by the id of the node
	links    Links
	versions uint64 // the last version given out
	inUse    atomic.Bool
}

const allUnits = math.MaxInt32

var stores sync.Map // weak.Pointer[gorgonia.ExprGraph] → *Store

// Of returns a graph's store, which frees its copies once the graph has been collected.
func Of(g *gorgonia.ExprGraph) *Store {
	key := weak.Make(g)
	if found, ok := stores.Load(key); ok {
		return found.(*Store)
	}
	found, raced := stores.LoadOrStore(key, &Store{lock: semaphore.NewWeighted(allUnits), tensors: map[int64]*Unsynced{}, links: Links{}})
	if !raced {
		runtime.AddCleanup(g, forget, key)
	}
	return found.(*Store)
}

func forget(key weak.Pointer[gorgonia.ExprGraph]) {
	found, _ := stores.LoadAndDelete(key)
	s := found.(*Store)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, u := range s.tensors {
		_ = errors.Join(u.pull(), u.freeCopies()) // the program may have kept u, but nobody is left to take an error
	}
	_ = s.links.Close()
}

// LockContext takes the lock for writing if exclusive is true, and else for reading. It gives up when ctx is done.
func (s *Store) LockContext(ctx context.Context, exclusive bool) (unlock func(), err error) {
	units := int64(1)
	if exclusive {
		units = allUnits
	}
	if err := s.lock.Acquire(ctx, units); err != nil {
		return nil, context.Cause(ctx)
	}
	return func() { s.lock.Release(units) }, nil
}

// Lock, Unlock, RLock and RUnlock are those of a [sync.RWMutex]. Without a deadline, acquiring cannot fail.
func (s *Store) Lock()    { _ = s.lock.Acquire(context.Background(), allUnits) }
func (s *Store) Unlock()  { s.lock.Release(allUnits) }
func (s *Store) RLock()   { _ = s.lock.Acquire(context.Background(), 1) }
func (s *Store) RUnlock() { s.lock.Release(1) }

// Sync gives every node an ordinary tensor with its newest values, and frees the copies on devices.
// A leaf whose values cannot be brought back stays as it is. Sync takes the lock for writing.
func (s *Store) Sync() (err error) {
	if !s.inUse.Load() {
		return nil
	}
	s.Lock()
	defer s.Unlock()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, u := range s.tensors {
		err = errors.Join(err, s.remove(u))
	}
	s.inUse.Store(len(s.tensors) > 0)
	return errors.Join(err, s.links.Close())
}

// remove stops tracking a tensor, once the host has its newest values.
func (s *Store) remove(u *Unsynced) error {
	if err := u.expose(); err != nil {
		return err
	}
	delete(s.tensors, u.id)
	err := u.freeCopies()
	if n := u.node.Value(); n != nil && n.Value() == gorgonia.Value(u) {
		err = errors.Join(err, gorgonia.Let(n, u.hostValue()))
	}
	return err
}
