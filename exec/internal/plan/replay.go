package plan

import (
	"encoding/binary"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/eddy/eddy/device"
)

// maxRecordings bounds the segments that one stream remembers.
const maxRecordings = 256

// recordingKey is a segment on the same buffers. The arena is not among them: its recordings go when it does.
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

// recordingOf captures a segment when it comes round for the second time. One that
// cannot be captured is launched step by step, which pins any real fault on its node.
func (d *driver) recordingOf(s *segment) (device.Replayer, device.Recording) {
	replayer, ok := d.stream.(device.Replayer)
	if !ok || d.job != computing || d.watch != nil || len(s.steps) < 2 {
		return nil, nil
	}
	key := recordingKey{d.plan.id, s.index, d.addresses(s)}
	r, seen := d.recordings.Get(key)
	if !seen {
		d.recordings.Add(key, new(recording))
		return nil, nil
	}
	if !r.tried {
		r.tried = true
		captured, err := replayer.Capture(func() (err error) {
			for i := 0; i < len(s.steps) && err == nil; i++ {
				err = d.launch(s.steps[i])
			}
			return err
		})
		if err == nil {
			r.Recording = captured
		}
	}
	return replayer, r.Recording
}

// addresses lists the caller's buffers that a segment uses.
func (d *driver) addresses(s *segment) string {
	list := make([]byte, 0, 8*len(s.outside))
	for _, at := range s.outside {
		list = binary.LittleEndian.AppendUint64(list, uint64(uintptr(d.find(at).Address)))
	}
	return string(list)
}
