package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"
)

// Record is one line of [MetricsFile]. It has "step", "seconds" of training so far, and the Unix "time".
// After step 0 it has "rate", and the means since the record before it of "loss" and, with ClipNorm, "gradient_norm".
type Record map[string]float64

// ValidationPrefix starts the names of a validation's metrics in a [Record].
const ValidationPrefix = "validation/"

// Step is the number of steps that had been taken.
func (r Record) Step() int { return int(r["step"]) }

// Records reads the log of the folder's run, which may be going on.
func (f Folder) Records() ([]Record, error) {
	records, _, err := readRecords(f.path(MetricsFile), math.MaxInt)
	return records, err
}

// readRecords returns the whole lines of a log up to a step, and their length in bytes.
func readRecords(path string, through int) (records []Record, length int, err error) {
	text, err := os.ReadFile(path)
	reached := -1
	for line := range bytes.Lines(text) {
		if reached >= through || line[len(line)-1] != '\n' {
			break
		}
		var record Record
		if err := json.Unmarshal(line, &record); err != nil {
			return nil, 0, fmt.Errorf("%s, line %d: %w", path, len(records)+1, err)
		}
		reached = record.Step()
		if reached <= through {
			records = append(records, record)
			length += len(line)
		}
	}
	return records, length, err
}

// metricLog appends each record to the log and to TensorBoard's events.
type metricLog struct {
	lines, events *os.File
	origin        time.Time // when the run would have started, had it never stopped
}

// openLog drops the records after a step, which the run will make again, and writes the events anew from the rest.
func openLog(f Folder, through int) (*metricLog, error) {
	records, length, err := readRecords(f.path(MetricsFile), through)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := &metricLog{origin: time.Now()}
	if len(records) > 0 {
		l.origin = l.origin.Add(-time.Duration(records[len(records)-1]["seconds"] * float64(time.Second)))
	}
	if l.lines, err = os.OpenFile(f.path(MetricsFile), os.O_WRONLY|os.O_CREATE, 0o666); err != nil {
		return nil, err
	}
	if err = l.lines.Truncate(int64(length)); err == nil {
		_, err = l.lines.Seek(int64(length), io.SeekStart)
	}
	if err == nil {
		l.events, err = createEvents(f, records)
	}
	if err != nil {
		return nil, errors.Join(err, l.lines.Close())
	}
	return l, nil
}

func (l *metricLog) append(r Record) error {
	r["time"] = float64(time.Now().UnixMilli()) / 1000
	r["seconds"] = float64(time.Since(l.origin).Milliseconds()) / 1000
	if err := json.NewEncoder(l.lines).Encode(r); err != nil {
		return err
	}
	_, err := l.events.Write(appendScalars(nil, r))
	return err
}

// sync flushes the log to the disk, since the checkpoint that follows assumes that its records are there.
func (l *metricLog) sync() error { return l.lines.Sync() }

func (l *metricLog) close() error { return errors.Join(l.lines.Close(), l.events.Close()) }
