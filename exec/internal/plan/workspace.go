package plan

import (
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
)

// Workspace holds the streams and arenas that one run needs to itself. It grows to suit the plans that it serves.
type Workspace struct {
	byKey   map[laneKey]*laneState
	current []*laneState    // by lane of the plan that runs
	arenas  []device.Buffer // likewise
	run     run

	rehearsed uint64 // the last plan whose scratch memory was reserved
	lastNeed  moment // see [Pool]
}

// laneState is a lane's stream, with the arena, events and recordings that go with it.
type laneState struct {
	laneKey
	stream     device.Stream
	arena      device.Buffer
	hostBlock  *memory.Block // owns the arena, if that is in the host's memory
	loaded     uint64        // the plan whose constants the arena holds
	events     map[int]device.Event
	recordings *simplelru.LRU[recordingKey, *recording]
	warned     bool // a failed capture has been logged
	call       device.Call
}

// prepare allocates all that a run of p needs, so that nothing can run out once it has begun.
func (w *Workspace) prepare(p *Plan) error {
	w.current, w.arenas = w.current[:0], w.arenas[:0]
	for _, l := range p.lanes {
		s, err := w.stateOf(l.laneKey)
		if err == nil {
			err = s.prepare(p, l)
		}
		if err != nil {
			return fmt.Errorf("%v: %w", l, err)
		}
		w.current = append(w.current, s)
		w.arenas = append(w.arenas, s.arena)
	}
	return nil
}

func (w *Workspace) stateOf(key laneKey) (*laneState, error) {
	if w.byKey[key] == nil {
		stream, err := key.device.NewStream()
		if err != nil {
			return nil, err
		}
		if w.byKey == nil {
			w.byKey = map[laneKey]*laneState{}
		}
		w.byKey[key] = &laneState{laneKey: key, stream: stream, events: map[int]device.Event{}, recordings: newRecordings()}
	}
	return w.byKey[key], nil
}

// size is the bytes of all its arenas.
func (w *Workspace) size() (bytes int) {
	for _, s := range w.byKey {
		bytes += s.arena.Size
	}
	return bytes
}

// close frees the streams and the memory.
func (w *Workspace) close() (err error) {
	for _, s := range w.byKey {
		err = errors.Join(err, s.freeArena(), s.stream.Close())
		for _, event := range s.events {
			err = errors.Join(err, event.Close())
		}
	}
	*w = Workspace{}
	return err
}

func (s *laneState) prepare(p *Plan, l *lane) error {
	if s.arena.Size < l.arena {
		err := s.growArena(l.arena)
		if err != nil && l.largest != nil {
			err = fmt.Errorf("the run needs %d bytes, the most for %v: %w", l.arena, l.largest.Origin.Node, err)
		}
		if err != nil {
			return err
		}
	}
	for _, part := range l.segments {
		if part.ending == byEvent && s.events[part.index] == nil {
			event, err := l.device.(device.Remote).NewEvent()
			if err != nil {
				return err
			}
			s.events[part.index] = event
		}
	}
	if s.loaded != p.id && len(l.constants) > 0 {
		s.loaded = 0
		err := s.stream.(device.RemoteStream).Upload(s.arena.Slice(0, len(l.constants)), l.constants)
		if err := errors.Join(err, s.stream.Wait()); err != nil {
			return err
		}
	}
	s.loaded = p.id
	return nil
}

// growArena frees the old arena first, so that the two need not fit together.
func (s *laneState) growArena(bytes int) (err error) {
	if err := s.freeArena(); err != nil {
		return err
	}
	if s.memory() != nil {
		s.arena, err = s.memory().Alloc(bytes)
		return err
	}
	s.hostBlock, err = memory.NewBlock(bytes)
	s.arena = device.HostBuffer(s.hostBlock.Bytes())
	return err
}

// freeArena also drops the recordings, which point into the arena.
func (s *laneState) freeArena() (err error) {
	s.recordings.Purge()
	s.hostBlock.Free()
	if s.memory() != nil && s.arena.Size > 0 {
		err = s.memory().Free(s.arena)
	}
	s.arena = device.Buffer{}
	s.loaded = 0
	return err
}
