package plan

import (
	"slices"

	"github.com/eddy/eddy/exec/internal/partition"
)

// segment is steps of one lane that are launched with no pause between them.
type segment struct {
	lane    *lane
	index   int
	after   []*segment // of other lanes
	steps   []*step
	ending  ending
	updates bool
	outside []place // its inputs and outputs
}

// ending is how others learn that a segment has finished.
type ending uint8

const (
	unannounced ending = iota
	byEvent            // to the streams of its device, with no help from the host
	byWaiting          // the host waits for it
)

// synchronise cuts the lanes into segments. A step waits for another lane only if no earlier wait implies that.
func synchronise(steps []*step, lanes []*lane) {
	awaits, endings := map[*step][]*step{}, map[*step]ending{}
	for _, s := range steps {
		s.done = make([]int, len(lanes))
		if s.index > 0 {
			copy(s.done, s.lane.steps[s.index-1].done)
		}
		s.done[s.lane.index] = s.index
		slices.SortFunc(s.needs, func(a, b *step) int { return b.serial - a.serial })
		for _, need := range s.needs {
			if need.index < s.done[need.lane.index] {
				continue
			}
			for i, count := range need.done {
				s.done[i] = max(s.done[i], count)
			}
			s.done[need.lane.index] = need.index + 1
			awaits[s], endings[need] = append(awaits[s], need), max(endings[need], endingBetween(need.lane, s.lane))
		}
		if s.needs = nil; s.fallible { // it stands alone, so that a failure is known to be its own
			endings[s], endings[s.lane.steps[max(s.index-1, 0)]] = byWaiting, byWaiting
		}
	}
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
		current.steps, current.ending, current.updates = append(current.steps, s), endings[s], current.updates || s.updates
		segmentOf[s] = current
	}
}

func endingBetween(from, to *lane) ending {
	if from.device == to.device && partition.Memory(from.device) != nil && from.job != downloading {
		return byEvent
	}
	return byWaiting
}
