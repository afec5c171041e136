package plan

import (
	"encoding/binary"
	"log/slog"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/eddy/eddy/device"
)

// maxRecordings bounds the segments that one stream remembers.
const maxRecordings = 256

// recordingKey identifies a segment and the caller's buffers that it runs on. It leaves out the arena, since freeing that drops all recordings.
type recordingKey struct {
	plan      uint64
	segment   int
	addresses string
}

// recording is empty for a segment that has run once, or that cannot be captured.
type recording struct {
	device.Recording
	tried bool
}

func newRecordings() *simplelru.LRU[recordingKey, *recording] {
	// It fails only for a size that is not positive.
	recordings, _ := simplelru.NewLRU(maxRecordings, func(_ recordingKey, r *recording) {
		if r.Recording != nil {
			_ = r.Close() // a device that is broken says so at its next launch
		}
	})
	return recordings
}

// recordingOf captures a segment when it runs for the second time on the same buffers. It returns nil for one that is to be launched step by step.
func (d *driver) recordingOf(s *segment) device.Recording {
	replayer, ok := d.stream.(device.Replayer)
	if !ok || d.job != computing || d.watch != nil || len(s.steps) < 2 {
		return nil
	}
	key := recordingKey{d.plan.id, s.index, d.addresses(s)}
	r, seen := d.recordings.Get(key)
	if !seen {
		d.recordings.Add(key, new(recording))
		return nil
	}
	if !r.tried {
		r.tried = true
		r.Recording = d.capture(replayer, s)
	}
	return r.Recording
}

// capture returns nil if it fails. That does not fail the run: launching step by step gives the same results, and
// names the node if a kernel is at fault. But it is slower, so the first failure on each stream is logged.
func (d *driver) capture(replayer device.Replayer, s *segment) device.Recording {
	captured, err := replayer.Capture(func() error {
		for _, step := range s.steps {
			if err := d.launch(step); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		return captured
	}
	if !d.warned {
		d.warned = true
		slog.WarnContext(d.ctx, "eddy cannot record a partition for replay, so it launches each kernel by itself", "device", d.device.Name(), "error", err)
	}
	return nil
}

// addresses lists the caller's buffers that a segment uses.
func (d *driver) addresses(s *segment) string {
	list := make([]byte, 0, 8*len(s.outside))
	for _, at := range s.outside {
		list = binary.LittleEndian.AppendUint64(list, uint64(uintptr(d.find(at).Address)))
	}
	return string(list)
}
