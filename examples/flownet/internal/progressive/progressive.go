// Package progressive rewrites the progressive JPEG files that package image/jpeg cannot decode.
//
// In a scan of one component, a restart interval counts that component's blocks. Package jpeg counts whole
// MCUs instead, and so looks for the restart markers in the wrong places if the component has several blocks
// in each MCU, as luma has when chroma is subsampled. The same scan without restart markers decodes correctly.
package progressive

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/eddy/eddy/internal/intmath"
)

// The markers of ITU-T T.81, table B.1. Each follows a byte of 0xff.
const (
	progressiveFrame = 0xc2
	huffmanTables    = 0xc4
	firstRestart     = 0xd0
	lastRestart      = 0xd7
	endOfImage       = 0xd9
	startOfScan      = 0xda
	restartInterval  = 0xdd
)

var errCorrupt = errors.New("the progressive JPEG data is corrupt")

// segment is a marker with its parameters. The header of a scan is followed by entropy-coded data.
type segment struct {
	marker            byte
	parameters, coded []byte
}

func (s segment) appendTo(file []byte) []byte {
	file = binary.BigEndian.AppendUint16(append(file, 0xff, s.marker), uint16(len(s.parameters)+2))
	return append(append(file, s.parameters...), s.coded...)
}

// WithoutRestarts returns a JPEG file with the same coefficients, which package jpeg can decode.
// A file that is not progressive, or has no restart interval, is returned as it is.
func WithoutRestarts(file []byte) ([]byte, error) {
	segments := split(file)
	has := func(marker byte) bool {
		return slices.ContainsFunc(segments, func(s segment) bool { return s.marker == marker })
	}
	if !has(progressiveFrame) || !has(restartInterval) {
		return file, nil
	}
	r := rewriter{out: slices.Clone(file[:2]), tables: map[byte]huffmanTable{}}
	for _, s := range segments {
		if err := r.add(s); err != nil {
			return nil, err
		}
	}
	return append(r.out, 0xff, endOfImage), nil
}

// split returns the segments between the start and the end of the image, or nil if the file is malformed.
func split(file []byte) (segments []segment) {
	rest := file[min(2, len(file)):]
	for len(rest) >= 2 && rest[0] == 0xff {
		switch rest[1] {
		case endOfImage:
			return segments
		case 0xff: // Fill bytes may precede a marker.
			rest = rest[1:]
			continue
		}
		if len(rest) < 4 {
			break
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		s := segment{marker: rest[1], parameters: rest[4:end]}
		if s.marker == startOfScan {
			s.coded = rest[end:][:codedLength(rest[end:])]
		}
		segments = append(segments, s)
		rest = rest[end+len(s.coded):]
	}
	return nil
}

// codedLength returns how many bytes precede the first marker that is not a restart marker.
func codedLength(data []byte) int {
	for i := 0; i+1 < len(data); i++ {
		if next := data[i+1]; data[i] == 0xff && next != 0 && next != 0xff && !isRestart(next) {
			return i
		}
	}
	return len(data)
}

func isRestart(marker byte) bool { return firstRestart <= marker && marker <= lastRestart }

// rewriter copies a file segment by segment, and keeps the state that decoding a scan needs.
type rewriter struct {
	out      []byte
	tables   map[byte]huffmanTable // by class and destination
	interval int
	// nonZero has an entry for each component with several blocks in an MCU. For each of its
	// blocks, it has a bit for each coefficient that the scans so far have made non-zero.
	nonZero map[byte][]uint64
}

func (r *rewriter) add(s segment) (err error) {
	p := s.parameters
	switch s.marker {
	case progressiveFrame:
		err = r.readFrame(p)
	case huffmanTables:
		err = readTables(p, r.tables)
	case restartInterval:
		if len(p) != 2 {
			return errCorrupt
		}
		r.interval = int(binary.BigEndian.Uint16(p))
	case startOfScan:
		if isAC := len(p) == 6 && p[3] > 0; isAC && r.nonZero[p[1]] != nil {
			return r.addACScan(s)
		}
	}
	r.out = s.appendTo(r.out)
	return err
}

func (r *rewriter) readFrame(header []byte) error {
	if r.nonZero != nil || len(header) < 6 || header[5] > 4 || len(header) != 6+3*int(header[5]) {
		return errCorrupt
	}
	height, width := int(binary.BigEndian.Uint16(header[1:])), int(binary.BigEndian.Uint16(header[3:]))
	components := slices.Collect(slices.Chunk(header[6:], 3))
	sampling := func(component []byte) (across, down int) { return int(component[1] >> 4), int(component[1] & 15) }
	mcuWidth, mcuHeight := 8, 8
	for _, component := range components {
		across, down := sampling(component)
		mcuWidth = max(mcuWidth, 8*across)
		mcuHeight = max(mcuHeight, 8*down)
	}
	r.nonZero = map[byte][]uint64{}
	for _, component := range components {
		if across, down := sampling(component); across*down > 1 {
			columns := intmath.CeilDiv(width*across, mcuWidth)
			rows := intmath.CeilDiv(height*down, mcuHeight)
			r.nonZero[component[0]] = make([]uint64, columns*rows)
		}
	}
	return nil
}

// addACScan joins the restart intervals of a scan of AC coefficients. Nothing in such a scan is predicted
// from an earlier block, so its bits stay valid once the padding at the end of each interval is dropped.
func (r *rewriter) addACScan(s segment) error {
	const classAC = 0x10
	p := s.parameters
	scan := acScan{table: r.tables[classAC|p[2]&15], first: int(p[3]), last: int(p[4]), refines: p[5]>>4 != 0}
	if scan.last > 63 {
		return errCorrupt
	}
	blocks, length := r.nonZero[p[1]], r.interval
	if length == 0 {
		length = max(len(blocks), 1)
	}
	for interval := range slices.Chunk(blocks, length) {
		if len(s.coded) == 0 {
			return io.ErrUnexpectedEOF
		}
		scan.in, s.coded = cutInterval(s.coded)
		if err := scan.copyBlocks(interval); err != nil {
			return err
		}
	}
	s.coded = scan.finish()
	setInterval := func(blocks int) segment {
		return segment{marker: restartInterval, parameters: binary.BigEndian.AppendUint16(nil, uint16(blocks))}
	}
	for _, s := range []segment{setInterval(0), s, setInterval(r.interval)} {
		r.out = s.appendTo(r.out)
	}
	return nil
}

// cutInterval returns the bytes before the next restart marker, without their stuffing, and what follows it.
func cutInterval(coded []byte) (interval, rest []byte) {
	for i, b := range coded {
		switch escaped := i > 0 && coded[i-1] == 0xff; {
		case !escaped:
			interval = append(interval, b)
		case isRestart(b):
			return interval[:len(interval)-1], coded[i+1:]
		}
	}
	return interval, nil
}
