// Package output tells the images that flownet wrote from those that it must not replace.
package output

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ErrForeignImage is wrapped by the error of [CheckReplaceable] for an image that another program wrote.
var ErrForeignImage = errors.New("is an image that flownet did not write, so it is not replaced")

// pngHeaderSize is the length of a PNG file's signature and its IHDR chunk.
const pngHeaderSize = 33

// mark is the chunk that follows the header of flownet's PNG files. The cases of its type's letters make it
// ancillary, private and unsafe to copy, so viewers ignore it and an editor that changes the picture drops it.
var mark = AppendChunk(nil, "flOW", []byte("flownet"))

// AppendChunk appends a PNG chunk, with its length and checksum.
func AppendChunk(file []byte, kind string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	start := len(file)
	file = append(append(file, kind...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}

// MarkPNG marks a PNG file as flownet's own.
func MarkPNG(file []byte) []byte { return slices.Insert(file, pngHeaderSize, mark...) }

// imageStart matches the first bytes, in hexadecimal, of PNG, JPEG, GIF, TIFF, BMP, WebP, HEIF, AVIF and Netpbm files.
var imageStart = regexp.MustCompile(`^(89504e47|ffd8ff|47494638|49492[ab]00|4d4d002[ab]|424d.{8}00000000|52494646.{8}57454250|.{8}66747970|50(3[1-7]|46|66)(0a|0d|20|23))`)

// CheckReplaceable returns an error if writing to path would destroy an image that flownet did not write.
// A file is an image by its contents, whatever its name, and so is any other file that is named .png.
func CheckReplaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s exists, and is not a regular file", path)
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, int64(pngHeaderSize+len(mark))))
	if err != nil || bytes.HasSuffix(start, mark) {
		return err
	}
	if bytes.HasPrefix(start, []byte("PF\n")) {
		rest, err := io.ReadAll(io.LimitReader(file, maxPFMBytes))
		if err != nil || isFlowPFM(append(start, rest...)) {
			return err
		}
	}
	if strings.EqualFold(filepath.Ext(path), ".png") || imageStart.MatchString(fmt.Sprintf("%x", start)) {
		return fmt.Errorf("%s %w", path, ErrForeignImage)
	}
	return nil
}

const maxPFMBytes = 1 << 30

// isFlowPFM tells flow from a colour image by its third channel, which is all zeros. The format has no room for a mark.
func isFlowPFM(file []byte) bool {
	const headerLines, pixelSize = 3, 12
	parts := bytes.SplitN(file, []byte("\n"), headerLines+1)
	if len(parts) <= headerLines {
		return false
	}
	for pixel := range slices.Chunk(parts[headerLines], pixelSize) {
		if len(pixel) < pixelSize || binary.LittleEndian.Uint32(pixel[8:]) != 0 {
			return false
		}
	}
	return true
}
