package exec

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/eddy/eddy/ir"
)

// Profile collects the time of each kernel and copy, for [WithProfile]. While it does, each step is waited
// for before the next is launched, and nothing is replayed. Its zero value is ready.
type Profile struct {
	mutex  sync.Mutex
	events []event
}

type event struct {
	value    *ir.Value
	stream   string
	start    time.Time
	duration time.Duration
}

func (p *Profile) record(e event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.events = append(p.events, e)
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

// totals groups the events by their labels, and also returns the time of all together.
func (p *Profile) totals(label func(*ir.Value) string) (rows []total, whole time.Duration) {
	sums := map[string]total{}
	for _, e := range p.events {
		name := label(e.value)
		t := sums[name]
		t.name = name
		t.calls++
		t.duration += e.duration
		t.flops += e.value.Flops()
		t.bytes += traffic(e.value)
		sums[name] = t
		whole += e.duration
	}
	slowestFirst := func(a, b total) int { return cmp.Or(cmp.Compare(b.duration, a.duration), cmp.Compare(a.name, b.name)) }
	return slices.SortedFunc(maps.Values(sums), slowestFirst), whole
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

// traffic counts the bytes that v's kernel must read and write.
func traffic(v *ir.Value) float64 {
	bytes := 0
	for _, t := range v.ResultTypes() {
		bytes += t.Bytes()
	}
	for _, operand := range slices.Concat(v.Operands, v.Changed()) {
		bytes += operand.Type.Bytes()
	}
	return float64(bytes)
}
