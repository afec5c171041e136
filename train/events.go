package train

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/bits"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const eventsPrefix, eventsSuffix = "events.out.tfevents.", ".eddy"

// The fields of TensorBoard's messages Event, SessionLog, Summary and Summary.Value.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary, eventSessionLog = 1, 2, 3, 5, 7
	sessionStatus, statusStart                                                = 1, 1
	summaryValue                                                              = 1
	valueTag, valueSimple                                                     = 1, 2
)

// createEvents replaces the folder's event files by a new one that holds the records. A TensorBoard that is watching
// moves on to the file with the later name, whose start-of-session event makes it forget the old file's events.
// It would be stuck if the old file vanished, so that is only emptied now, and removed at the next call.
func createEvents(f Folder, records []Record) (*os.File, error) {
	err := f.forFiles(func(name string) error {
		if !strings.HasPrefix(name, eventsPrefix) || !strings.HasSuffix(name, eventsSuffix) {
			return nil
		}
		if info, err := os.Stat(f.path(name)); err == nil && info.Size() > 0 {
			return os.Truncate(f.path(name), 0)
		}
		return os.Remove(f.path(name))
	})
	if err != nil {
		return nil, err
	}
	now := time.Now()
	events := appendEvent(nil, float64(now.Unix()), 0, eventFileVersion, []byte("brain.Event:2"))
	events = appendEvent(events, float64(now.Unix()), 0, eventSessionLog, appendVarintField(nil, sessionStatus, statusStart))
	for _, r := range records {
		events = appendScalars(events, r)
	}
	file, err := os.Create(f.path(fmt.Sprintf("%s%d.%09d%s", eventsPrefix, now.Unix(), now.Nanosecond(), eventsSuffix)))
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(events); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func appendScalars(events []byte, r Record) []byte {
	var summary []byte
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if name != "step" && name != "time" {
			value := protowire.AppendTag(appendBytesField(nil, valueTag, []byte(name)), valueSimple, protowire.Fixed32Type)
			summary = appendBytesField(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(r[name]))))
		}
	}
	return appendEvent(events, r["time"], r.Step(), eventSummary, summary)
}

// appendEvent frames an event as a TFRecord: its length and then its bytes, each with a checksum.
func appendEvent(events []byte, wallTime float64, step int, kind protowire.Number, contents []byte) []byte {
	event := protowire.AppendFixed64(protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type), math.Float64bits(wallTime))
	event = appendBytesField(appendVarintField(event, eventStep, step), kind, contents)
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(event))), event} {
		masked := bits.RotateLeft32(crc32.Checksum(part, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
		events = binary.LittleEndian.AppendUint32(append(events, part...), masked)
	}
	return events
}

func appendBytesField(message []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), value)
}

func appendVarintField(message []byte, field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(value))
}
