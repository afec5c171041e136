package plan

import (
	"fmt"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
)

// driver feeds one lane's steps to its stream.
type driver struct {
	*run
	*laneState
	lane      *lane
	launched  int // how many of the lane's steps have been launched
	succeeded int // and how many are known to have succeeded
}

func (r *run) driverOf(l *lane) *driver { return &driver{run: r, laneState: r.lanes[l.index], lane: l} }

func (d *driver) drive() {
	defer d.forgetCall()
	for _, s := range d.lane.segments {
		if !d.begin(s) || !d.launchAll(s) || !d.check(d.end(s)) {
			break
		}
	}
	d.check(d.wait())
}

// forgetCall drops the last launch's buffers, which would keep the caller's tensors alive.
func (d *driver) forgetCall() {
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
			event := d.lanes[other.lane.index].events[other.index]
			if !d.check(withNode(s.steps[0].value.Origin.Node, d.stream.(device.RemoteStream).Await(event))) {
				return false
			}
		}
	}
	return true
}

// end lets the lanes that come after s know of it, in the way that the plan chose.
func (d *driver) end(s *segment) (err error) {
	switch s.ending {
	case unannounced:
		return nil
	case byEvent:
		err = withNode(s.steps[len(s.steps)-1].value.Origin.Node, d.stream.(device.RemoteStream).Record(d.events[s.index]))
	case byWaiting:
		err = d.wait()
	}
	if err == nil {
		d.announce(s)
	}
	return err
}

func (d *driver) launchAll(s *segment) bool {
	if recorded := d.recordingOf(s); recorded != nil {
		d.launched += len(s.steps)
		if !d.mayLaunch(s.steps[0], s.updates) {
			return false
		}
		if err := d.stream.(device.Replayer).Replay(recorded); err != nil {
			return d.check(withNode(span(s.steps), err))
		}
		return true
	}
	launch := d.launch
	if d.watch != nil {
		launch = d.observe
	}
	for _, step := range s.steps {
		d.launched++
		if !d.mayLaunch(step, step.updates) || !d.check(launch(step)) {
			return false
		}
	}
	return true
}

func (d *driver) launch(s *step) (err error) {
	c := &d.call
	*c = device.Call{Results: c.Results[:0], Operands: c.Operands[:0], Scratch: d.find(s.scratch), Table: d.find(s.table)}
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
	return withNode(s.value.Origin.Node, err)
}

// observe runs a step to its end, and shows it to the watcher.
func (d *driver) observe(s *step) error {
	start := time.Now()
	if err := d.launch(s); err != nil {
		return err
	}
	if err := d.wait(); err != nil {
		return err
	}
	results := func() ([]ir.Tensor, error) { return d.read(s) }
	return withNode(s.value.Origin.Node, d.watch(Observation{s.value, d.lane.String(), start, time.Since(start), results}))
}

// read returns a kernel's results in the host's memory.
func (d *driver) read(s *step) (results []ir.Tensor, err error) {
	if d.job != computing {
		return nil, nil
	}
	for i, written := range s.writes {
		result, buffer := ir.Tensor{Type: written.value.Type}, d.find(s.results[i])
		if d.memory() == nil {
			result.Data = buffer.Bytes()
		} else if result.Data, err = memory.Alloc(buffer.Size); err == nil {
			err = d.stream.(device.RemoteStream).Download(result.Data, buffer)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// wait returns when the stream is idle. Its error names the steps among which the failure lies.
func (d *driver) wait() error {
	err := d.stream.Wait()
	if err != nil {
		end := max(d.launched, 1)
		err = withNode(span(d.lane.steps[min(d.succeeded, end-1):end]), err)
	}
	d.succeeded = d.launched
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

// withNode puts the name of a node, or of several, before an error that is not nil.
func withNode(node fmt.Stringer, err error) error {
	if err != nil {
		return fmt.Errorf("%v: %w", node, err)
	}
	return nil
}
