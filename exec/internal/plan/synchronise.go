package plan

import (
	"slices"

	"github.com/eddy/eddy/exec/internal/partition"
)

// segment is a sequence of steps in one lane that are launched with no wait between them.
type segment struct {
	lane    *lane
	index   int
	after   []*segment // of other lanes
	steps   []*step
	ending  ending
	updates bool
	outside []place // the run's inputs and outputs that it uses
}

// ending is how others learn that a segment has finished.
type ending uint8

const (
	unannounced ending = iota // no other lane depends on it
	byEvent                   // the other streams of its device wait for an event, without the host
	byWaiting                 // the host waits for its stream
)

// synchronise decides which steps wait for other lanes, and cuts the lanes into segments at those points.
func synchronise(steps []*step, lanes []*lane) {
	awaits, endings := findWaits(steps, len(lanes))
	segmentOf := make(map[*step]*segment, len(steps))
	for _, s := range steps {
		l := s.lane
		if s.index == 0 || awaits[s] != nil || endings[l.steps[s.index-1]] != unannounced {
			l.segments = append(l.segments, &segment{lane: l, index: len(l.segments)})
		}
		current := l.segments[len(l.segments)-1]
		for _, awaited := range awaits[s] {
			current.after = append(current.after, segmentOf[awaited])
		}
		current.steps = append(current.steps, s)
		current.ending = endings[s]
		current.updates = current.updates || s.updates
		segmentOf[s] = current
	}
}

// findWaits returns the steps of other lanes that each step waits for, and how each of those makes its end known.
// A step's done field is its vector clock, which shows when an earlier wait already implies a later one.
func findWaits(steps []*step, lanes int) (awaits map[*step][]*step, endings map[*step]ending) {
	awaits, endings = map[*step][]*step{}, map[*step]ending{}
	for _, s := range steps {
		s.done = make([]int, lanes)
		if s.index > 0 {
			copy(s.done, s.lane.steps[s.index-1].done)
		}
		s.done[s.lane.index] = s.index
		slices.SortFunc(s.needs, func(a, b *step) int { return b.serial - a.serial }) // the latest implies the most
		for _, need := range s.needs {
			if need.index < s.done[need.lane.index] {
				continue
			}
			for i, count := range need.done {
				s.done[i] = max(s.done[i], count)
			}
			s.done[need.lane.index] = need.index + 1
			awaits[s] = append(awaits[s], need)
			endings[need] = max(endings[need], endingBetween(need.lane, s.lane))
		}
		s.needs = nil
		if s.fallible { // it gets a segment to itself, so that a failure is known to be its own
			previous := s.lane.steps[max(s.index-1, 0)]
			endings[previous], endings[s] = byWaiting, byWaiting
		}
	}
	return awaits, endings
}

func endingBetween(from, to *lane) ending {
	if from.device == to.device && partition.Memory(from.device) != nil && from.job != downloading {
		return byEvent
	}
	return byWaiting
}
