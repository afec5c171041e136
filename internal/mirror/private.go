package mirror

import (
	"context"
	"runtime"
	"unsafe"
	"weak"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

// WantsPrivate reports whether the leaf is exposed, and due for [Store.MakePrivate]. A run that needs it on a device asks once.
func (l Leaf) WantsPrivate() bool {
	if len(l.Data) == 0 {
		return false
	}
	l.store.mutex.Lock()
	defer l.store.mutex.Unlock()
	u := l.entry()
	if u == nil {
		return true
	}
	u.retry.runs++
	return !u.private && u.retry.isDue()
}

// MakePrivate binds each node to an [Unsynced], and makes that private if the program has no reference to its memory.
//
// Only the garbage collector knows that. So each tensor is copied to new memory, the old memory is left with a weak
// pointer, and one collection runs. A tensor whose old memory survives goes back to it, and stays exposed.
//
// The caller holds the lock for writing, and no [Leaf] of these nodes. Once ctx is done, the remaining nodes are left as they are.
func (s *Store) MakePrivate(ctx context.Context, nodes []*gorgonia.Node) error {
	var tensors []*Unsynced
	for _, n := range nodes {
		if ctx.Err() != nil {
			return nil
		}
		u, err := s.bindUnsynced(n)
		if err != nil {
			return err
		}
		tensors = append(tensors, u)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	former := relocate(ctx, tensors)
	if len(former) > 0 {
		runtime.GC()
	}
	for u, pointer := range former {
		if start := pointer.Value(); start != nil {
			u.host = unsafe.Slice(start, len(u.host))
		} else {
			u.private = true
		}
	}
	return nil
}

// relocate copies tensors to new memory, and returns the start of each one's former memory.
func relocate(ctx context.Context, tensors []*Unsynced) map[*Unsynced]weak.Pointer[byte] {
	blocks := make([][]byte, len(tensors))
	for i, u := range tensors {
		blocks[i] = u.host
	}
	tied := map[int]bool{} // leaves that share memory must go on doing so
	for _, pair := range memory.Overlaps(blocks) {
		tied[pair[0]], tied[pair[1]] = true, true
	}
	former := map[*Unsynced]weak.Pointer[byte]{}
	for i, u := range tensors {
		if ctx.Err() != nil {
			break
		}
		u.retry.postpone()
		if tied[i] || u.newerOn != nil || !isGoMemory(&u.host[0]) {
			continue
		}
		copied, err := memory.Alloc(len(u.host))
		if err != nil { // it stays exposed, which is only slower
			continue
		}
		copy(copied, u.host)
		former[u] = weak.Make(&u.host[0])
		u.host = copied
	}
	return former
}

func (s *Store) bindUnsynced(n *gorgonia.Node) (*Unsynced, error) {
	l, err := s.Leaf(n, ir.Shape(n.Shape()))
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	u, err := l.track()
	if err != nil {
		return nil, err
	}
	return u, gorgonia.Let(n, u)
}

// isGoMemory is false for memory such as a mapped file's. Given that, weak.Make ends the process, whereas AddCleanup only panics.
func isGoMemory(p *byte) (is bool) {
	defer func() { is = recover() == nil }()
	runtime.AddCleanup(p, func(int) {}, 0).Stop()
	return true
}

// backoff spaces out the attempts to make a tensor private, each of which costs a collection. The gaps between them
// grow while the program keeps its reference, or takes a new one after each step.
type backoff struct {
	runs int // since the last attempt
	gap  int // how many runs the next attempt waits for
}

func (b *backoff) isDue() bool { return b.runs >= b.gap }

func (b *backoff) postpone() {
	if b.runs > 2*b.gap+2 { // the tensor was private for a good while, so the last attempt paid off
		b.gap = 0
	}
	*b = backoff{gap: 4*b.gap + 1}
}
