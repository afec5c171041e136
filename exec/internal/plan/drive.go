package plan

import (
	"fmt"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// driver feeds one lane's steps to its stream.
type driver struct {
	*run
	*station
	lane             *lane
	settled, started int // the steps known to have succeeded, and those launched
}

func (r *run) drive(l *lane) {
	d := driver{run: r, station: r.stations[l.index], lane: l}
	for _, s := range l.segments {
		if !d.begin(s) || !d.launchAll(s) || !d.succeeded(d.end(s)) {
			break
		}
	}
	d.succeeded(d.settle())
	clear(d.call.Results[:cap(d.call.Results)])
	clear(d.call.Operands[:cap(d.call.Operands)])
}

// begin waits for the segments that s comes after, or has the stream do so.
func (d *driver) begin(s *segment) bool {
	for _, other := range s.after {
		if !d.await(other) {
			return false
		}
		if other.ending == byEvent {
			event := d.stations[other.lane.index].events[other.index]
			if !d.succeeded(blame(s.steps[0].value.Origin.Node, d.stream.(device.RemoteStream).Await(event))) {
				return false
			}
		}
	}
	return true
}

func (d *driver) end(s *segment) (err error) {
	switch s.ending {
	case unannounced:
		return nil
	case byEvent:
		err = blame(s.steps[len(s.steps)-1].value.Origin.Node, d.stream.(device.RemoteStream).Record(d.events[s.index]))
	case byWaiting:
		err = d.settle()
	}
	if err == nil {
		d.announce(s)
	}
	return err
}

func (d *driver) launchAll(s *segment) bool {
	if replayer, recorded := d.recordingOf(s); recorded != nil {
		d.started += len(s.steps)
		return d.proceed(s.steps[0], s.updates) && d.succeeded(blame(span(s.steps), replayer.Replay(recorded)))
	}
	for _, step := range s.steps {
		if d.started++; !d.proceed(step, step.updates) {
			return false
		}
		if d.watch == nil && !d.succeeded(d.launch(step)) || d.watch != nil && !d.succeeded(d.observe(step)) {
			return false
		}
	}
	return true
}

func (d *driver) launch(s *step) (err error) {
	c := &d.call
	c.Results, c.Operands, c.Scratch, c.Table = c.Results[:0], c.Operands[:0], d.find(s.scratch), d.find(s.table)
	for _, at := range s.results {
		c.Results = append(c.Results, d.find(at))
	}
	for _, at := range s.operands {
		c.Operands = append(c.Operands, d.find(at))
	}
	switch d.job {
	case computing:
		err = d.stream.Launch(s.kernel, *c)
	case uploading:
		err = d.stream.(device.RemoteStream).Upload(c.Results[0], c.Operands[0].Bytes())
	case downloading:
		err = d.stream.(device.RemoteStream).Download(c.Results[0].Bytes(), c.Operands[0])
	}
	return blame(s.value.Origin.Node, err)
}

// observe runs a step to its end, and shows it to the watcher.
func (d *driver) observe(s *step) error {
	start := time.Now()
	if err := d.launch(s); err != nil {
		return err
	}
	if err := d.settle(); err != nil {
		return err
	}
	results := func() ([]ir.Tensor, error) { return d.read(s) }
	return blame(s.value.Origin.Node, d.watch(Observation{s.value, d.lane.String(), start, time.Since(start), results}))
}

// read returns a kernel's results in the host's memory.
func (d *driver) read(s *step) (results []ir.Tensor, err error) {
	for i := 0; i < len(s.writes) && d.job == computing && err == nil; i++ {
		t, buffer := s.writes[i].value.Type, d.find(s.results[i])
		if d.memory() == nil {
			results = append(results, ir.Tensor{Type: t, Data: buffer.Bytes()})
		} else {
			results = append(results, ir.NewTensor(t))
			err = d.stream.(device.RemoteStream).Download(results[i].Data, buffer)
		}
	}
	return results, err
}

// settle waits for the stream, and names the steps among which a failure lies.
func (d *driver) settle() error {
	err := d.stream.Wait()
	if err != nil {
		end := max(d.started, 1)
		err = blame(span(d.lane.steps[min(d.settled, end-1):end]), err)
	}
	d.settled = d.started
	return err
}

// span names steps for a message.
type span []*step

func (s span) String() string {
	values := make(partition.Span, len(s))
	for i, step := range s {
		values[i] = step.value
	}
	return values.String()
}

func blame(node fmt.Stringer, err error) error {
	if err != nil {
		return fmt.Errorf("%v: %w", node, err)
	}
	return nil
}
