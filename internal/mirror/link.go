package mirror

import (
	"errors"

	"github.com/eddy/eddy/device"
)

// Links holds a stream to each device, for copies outside of a run. One goroutine uses it at a time.
type Links map[device.Remote]device.RemoteStream

func (l Links) streamTo(d device.Remote) (device.RemoteStream, error) {
	if l[d] == nil {
		stream, err := d.NewStream()
		if err != nil {
			return nil, err
		}
		l[d] = stream.(device.RemoteStream)
	}
	return l[d], nil
}

// Upload returns once the copy has arrived.
func (l Links) Upload(d device.Remote, dst device.Buffer, src []byte) error {
	stream, err := l.streamTo(d)
	if err != nil {
		return err
	}
	return errors.Join(stream.Upload(dst, src), stream.Wait())
}

// Download is the inverse of [Links.Upload].
func (l Links) Download(d device.Remote, dst []byte, src device.Buffer) error {
	stream, err := l.streamTo(d)
	if err != nil {
		return err
	}
	return stream.Download(dst, src)
}

// Close frees the streams. A later copy opens a new one.
func (l Links) Close() (err error) {
	for _, stream := range l {
		err = errors.Join(err, stream.Close())
	}
	clear(l)
	return err
}
