package exec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/eddy/eddy/ir"
)

// Profile collects the time of each kernel, for [WithProfile]. Its zero value is ready.
type Profile struct {
	mutex  sync.Mutex
	events []event
}

type event struct {
	value    *ir.Value
	start    time.Time
	duration time.Duration
}

func (p *Profile) record(v *ir.Value, start time.Time, duration time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.events = append(p.events, event{v, start, duration})
}

// Reset forgets what was recorded, such as the runs that warmed up.
func (p *Profile) Reset() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.events = nil
}

// total sums the events of one row of the table.
type total struct {
	name         string
	calls        int
	duration     time.Duration
	flops, bytes float64
}

// WriteTable writes a row for each op, and then for each op at each shape, slowest
// first. GFLOP/s counts the definition's arithmetic, so Winograd's algorithm can
// pass the processor's peak; GB/s counts each operand and the result once.
func (p *Profile) WriteTable(w io.Writer) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	var text []byte
	for _, label := range []func(*ir.Value) string{func(v *ir.Value) string { return v.Primitive.Name() }, signature} {
		rows, whole := p.totals(label)
		text = append(text, "ms\tshare\tcalls\tGFLOP/s\tGB/s\t  op\n"...)
		for _, t := range rows {
			nanoseconds := float64(max(t.duration, 1))
			text = fmt.Appendf(text, "%.3f\t%.1f%%\t%d\t%.1f\t%.1f\t  %s\n",
				nanoseconds/1e6, 100*nanoseconds/float64(whole), t.calls, t.flops/nanoseconds, t.bytes/nanoseconds, t.name)
		}
		text = append(text, '\n')
	}
	if _, err := table.Write(text); err != nil {
		return err
	}
	return table.Flush()
}

func (p *Profile) totals(label func(*ir.Value) string) (rows []total, whole time.Duration) {
	sums := map[string]total{}
	for _, e := range p.events {
		name := label(e.value)
		t := sums[name]
		sums[name], whole = total{name, t.calls + 1, t.duration + e.duration, t.flops + e.value.Flops(), t.bytes + e.value.Traffic()}, whole+e.duration
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b total) int { return cmp.Or(cmp.Compare(b.duration, a.duration), cmp.Compare(a.name, b.name)) }), whole
}

// signature is the primitive with its shapes.
func signature(v *ir.Value) string {
	text := v.Primitive.Name()
	for _, operand := range v.Operands {
		if len(operand.Type.Shape) > 0 {
			text += fmt.Sprint(" ", operand.Type.Shape)
		}
	}
	return fmt.Sprint(text, " → ", v.Type.Shape)
}

// WriteTrace writes every kernel in the Trace Event format, which Perfetto opens. Runs that overlap get a lane each.
func (p *Profile) WriteTrace(w io.Writer) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	type slice struct {
		Name     string            `json:"name"`
		Phase    string            `json:"ph"`
		Start    float64           `json:"ts"`
		Duration float64           `json:"dur"`
		Process  int               `json:"pid"`
		Lane     int               `json:"tid"`
		Args     map[string]string `json:"args"`
	}
	slices.SortStableFunc(p.events, func(a, b event) int { return a.start.Compare(b.start) })
	trace := make([]slice, len(p.events))
	var busyUntil []time.Time
	for i, e := range p.events {
		lane := slices.IndexFunc(busyUntil, func(t time.Time) bool { return !t.After(e.start) })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, time.Time{})
		}
		busyUntil[lane] = e.start.Add(e.duration)
		trace[i] = slice{
			e.value.Primitive.Name(), "X", float64(e.start.Sub(p.events[0].start)) / 1e3, float64(e.duration) / 1e3, 1, lane + 1,
			map[string]string{"node": fmt.Sprint(e.value.Origin.Node), "shapes": signature(e.value)},
		}
	}
	return json.NewEncoder(w).Encode(map[string]any{"traceEvents": trace})
}
