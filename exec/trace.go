package exec

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
)

// traceEvent is a slice of time on a lane, or with the phase "M" a lane's name.
type traceEvent struct {
	Name     string            `json:"name"`
	Phase    string            `json:"ph"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Process  int               `json:"pid"`
	Lane     int               `json:"tid"`
	Args     map[string]string `json:"args"`
}

// WriteTrace writes every kernel and copy in the Trace Event format, which Perfetto opens. Each stream has a lane.
func (p *Profile) WriteTrace(w io.Writer) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	slices.SortStableFunc(p.events, func(a, b event) int { return a.start.Compare(b.start) })
	trace := make([]traceEvent, len(p.events))
	// An event goes on the first lane of its stream's name that is free, since runs that overlap have streams of the same name.
	var latest []event // by lane
	for i, e := range p.events {
		lane := slices.IndexFunc(latest, func(last event) bool { return last.stream == e.stream && !last.start.Add(last.duration).After(e.start) })
		if lane < 0 {
			lane = len(latest)
			latest = append(latest, e)
			trace = append(trace, traceEvent{Name: "thread_name", Phase: "M", Process: 1, Lane: lane + 1, Args: map[string]string{"name": e.stream}})
		}
		latest[lane] = e
		trace[i] = traceEvent{
			Name: e.value.Primitive.Name(), Phase: "X", Process: 1, Lane: lane + 1,
			Start: microseconds(e.start.Sub(p.events[0].start)), Duration: microseconds(e.duration),
			Args: map[string]string{"node": fmt.Sprint(e.value.Origin.Node), "shapes": signature(e.value)},
		}
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": trace})
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
