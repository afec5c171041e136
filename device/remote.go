package device

import "io"

// Remote is a device with memory of its own, which the host cannot read. Each of its streams is a [RemoteStream].
type Remote interface {
	Device
	// Alloc returns memory that is aligned to [Alignment], and holds anything.
	Alloc(bytes int) (Buffer, error)
	// Free takes back what Alloc returned, once no stream uses it.
	Free(Buffer) error
	// NewEvent returns an event that has not been recorded.
	NewEvent() (Event, error)
}

// Event marks a point in one stream, for another stream of the same device to wait for.
type Event = io.Closer

// RemoteStream also copies, in order with its kernels.
type RemoteStream interface {
	Stream
	// Upload starts a copy, and returns once src has been read.
	Upload(dst Buffer, src []byte) error
	// Download returns once dst has been filled.
	Download(dst []byte, src Buffer) error
	// Record moves the event to just after all that has been launched.
	Record(Event) error
	// Await holds back what is launched from now on, until the event's present place has been reached.
	Await(Event) error
}

// Replayer is a stream that can record launches, and repeat them at less cost.
type Replayer interface {
	Stream
	// Capture records, without running them, the calls to Launch that launch makes. Each kernel has run on this stream before.
	Capture(launch func() error) (Recording, error)
	// Replay starts the recorded kernels, on the buffers that they were recorded with.
	Replay(Recording) error
}

// Recording is what a [Replayer] captured. It may be closed while a replay of it still runs.
type Recording = io.Closer
