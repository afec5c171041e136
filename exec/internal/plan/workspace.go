package plan

import (
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/memory"
)

// Workspace is what one run needs to itself. It grows to suit the plans that it serves. Its zero value is ready.
type Workspace struct {
	byKey   map[laneKey]*station
	current []*station // by lane of the plan that runs
	arenas  []device.Buffer
	run     run
}

// station is a stream, with what belongs to it.
type station struct {
	laneKey
	stream     device.Stream
	arena      device.Buffer
	loaded     uint64 // the plan whose constants the arena holds
	events     map[int]device.Event
	recordings *simplelru.LRU[recordingKey, *recording]
	call       device.Call
}

// prepare gets all that a run of p needs, so that nothing can run out once it has begun.
func (w *Workspace) prepare(p *Plan) error {
	w.current, w.arenas = w.current[:0], w.arenas[:0]
	for _, l := range p.lanes {
		s, err := w.station(l.laneKey)
		if err == nil {
			err = s.prepare(p, l)
		}
		if err != nil {
			return fmt.Errorf("%v: %w", l, err)
		}
		w.current, w.arenas = append(w.current, s), append(w.arenas, s.arena)
	}
	return nil
}

func (w *Workspace) station(key laneKey) (*station, error) {
	if w.byKey[key] == nil {
		stream, err := key.device.NewStream()
		if err != nil {
			return nil, err
		}
		if w.byKey == nil {
			w.byKey = map[laneKey]*station{}
		}
		w.byKey[key] = &station{laneKey: key, stream: stream, events: map[int]device.Event{}, recordings: newRecordings()}
	}
	return w.byKey[key], nil
}

// Close frees the streams and the memory.
func (w *Workspace) Close() (err error) {
	for _, s := range w.byKey {
		err = errors.Join(err, s.vacate(), s.stream.Close())
		for _, event := range s.events {
			err = errors.Join(err, event.Close())
		}
	}
	w.byKey = nil
	return err
}

func (s *station) prepare(p *Plan, l *lane) (err error) {
	if s.arena.Size < l.arena {
		if err = s.vacate(); err == nil {
			s.arena, err = alloc(s.memory(), l.arena)
		}
		if err != nil && l.largest != nil {
			return fmt.Errorf("the run needs %d bytes, the most for %v: %w", l.arena, l.largest.Origin.Node, err)
		} else if err != nil {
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
		if err := errors.Join(s.stream.(device.RemoteStream).Upload(s.arena.Slice(0, len(l.constants)), l.constants), s.stream.Wait()); err != nil {
			return err
		}
	}
	s.loaded = p.id
	return nil
}

func alloc(on device.Remote, bytes int) (device.Buffer, error) {
	if on != nil {
		return on.Alloc(bytes)
	}
	block, err := memory.Alloc(bytes)
	return device.HostBuffer(block), err
}

// vacate frees the arena, and the recordings that point into it.
func (s *station) vacate() error {
	s.recordings.Purge()
	arena := s.arena
	if s.arena, s.loaded = (device.Buffer{}), 0; s.memory() != nil && arena.Size > 0 {
		return s.memory().Free(arena)
	}
	memory.Discard(arena.Bytes())
	return nil
}
