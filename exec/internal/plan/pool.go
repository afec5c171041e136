package plan

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/eddy/eddy/internal/memory"
)

// A spare workspace is freed once either of these has passed since a run last needed it.
const (
	spareTime = time.Second
	spareRuns = 256
)

// Pool lends workspaces to the runs of one machine. It keeps the largest for good, so a steady step allocates nothing, and
// the others only while runs need them. A run needs a workspace if it fills half of it or more, so small runs do not keep
// the memory of a burst of large ones. Its zero value is ready.
type Pool struct {
	mutex sync.Mutex
	idle  []*Workspace // the one returned last is last
	runs  int
	timer *time.Timer // not nil while a call to trimLater is due
}

// moment is a point in a pool's life, by the clock and by the runs that it has served.
type moment struct {
	time time.Time
	runs int
}

const (
	smallWorkspace = 1 << 20  // any run counts as needing one this small, since freeing it would gain little
	largeWorkspace = 16 << 20 // freeing one larger than this is worth a collection
)

// borrow returns a workspace that is ready for a run of the plan.
func (p *Pool) borrow(plan *Plan) (*Workspace, error) {
	w := p.take(plan.arenaBytes())
	err := w.prepare(plan)
	if err != nil && p.hasIdle() { // perhaps the idle ones hold the memory that is missing
		err = errors.Join(p.Close(), w.prepare(plan))
	}
	if err != nil {
		p.giveBack(w, plan)
		return nil, err
	}
	return w, nil
}

// take removes the smallest workspace that is large enough, or else the largest.
func (p *Pool) take(bytes int) *Workspace {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return new(Workspace)
	}
	best := len(p.idle) - 1
	for i := best - 1; i >= 0; i-- {
		size, bestSize := p.idle[i].size(), p.idle[best].size()
		if bestSize < bytes && size > bestSize || bytes <= size && size < bestSize {
			best = i
		}
	}
	w := p.idle[best]
	p.idle = slices.Delete(p.idle, best, best+1)
	return w
}

func (p *Pool) hasIdle() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.idle) > 0
}

func (p *Pool) giveBack(w *Workspace, plan *Plan) {
	p.mutex.Lock()
	p.runs++
	if w.size() <= max(2*plan.arenaBytes(), smallWorkspace) {
		w.lastNeed = moment{time.Now(), p.runs}
	}
	p.idle = append(p.idle, w)
	expired := p.removeExpired()
	p.mutex.Unlock()
	discard(expired)
}

// trimLater frees the spare workspaces of a machine that has stopped running.
func (p *Pool) trimLater() {
	p.mutex.Lock()
	p.timer = nil
	expired := p.removeExpired()
	p.mutex.Unlock()
	discard(expired)
}

// removeExpired takes out the spare workspaces that are no longer needed, and sets the timer if others remain.
func (p *Pool) removeExpired() (expired []*Workspace) {
	if len(p.idle) < 2 {
		return nil
	}
	largest := p.idle[0]
	for _, w := range p.idle {
		if w.size() >= largest.size() { // among equals, the one that take would choose
			largest = w
		}
	}
	now := time.Now()
	p.idle = slices.DeleteFunc(p.idle, func(w *Workspace) bool {
		if w == largest || now.Sub(w.lastNeed.time) < spareTime && p.runs-w.lastNeed.runs < spareRuns {
			return false
		}
		expired = append(expired, w)
		return true
	})
	if len(p.idle) > 1 && p.timer == nil {
		p.timer = time.AfterFunc(spareTime, p.trimLater)
	}
	return expired
}

// discard frees spare workspaces. Large ones are the sign of a burst, whose results are garbage on Go's heap by now.
func discard(spare []*Workspace) {
	wasBurst := slices.ContainsFunc(spare, func(w *Workspace) bool { return w.size() > largeWorkspace })
	_ = closeAll(spare) // no run has failed, and a broken device says so at its next launch
	if wasBurst {
		memory.Trim()
	}
}

// Close frees the workspaces that no run is using. Later runs make new ones.
func (p *Pool) Close() error {
	p.mutex.Lock()
	idle := p.idle
	p.idle = nil
	p.mutex.Unlock()
	return closeAll(idle)
}

func closeAll(workspaces []*Workspace) (err error) {
	for _, w := range workspaces {
		err = errors.Join(err, w.close())
	}
	return err
}

// arenaBytes is the size of the workspace that the plan needs.
func (p *Plan) arenaBytes() (bytes int) {
	for _, l := range p.lanes {
		bytes += l.arena
	}
	return bytes
}
