package flow

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"testing"

	"github.com/stretchr/testify/require"
)

func bigEndian(n uint32) string { return string(binary.BigEndian.AppendUint32(nil, n)) }

func pngChunk(kind, data string) string {
	return bigEndian(uint32(len(data))) + kind + data + bigEndian(crc32.ChecksumIEEE([]byte(kind+data)))
}

// pngRow assembles a PNG file of one unfiltered row.
func pngRow(t testing.TB, width uint32, depth, colorType byte, chunks, row string) string {
	t.Helper()
	var compressed bytes.Buffer
	w := zlib.NewWriter(&compressed)
	_, err := w.Write([]byte("\x00" + row))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	header := bigEndian(width) + bigEndian(1) + string([]byte{depth, colorType, 0, 0, 0})
	return "\x89PNG\r\n\x1a\n" + pngChunk("IHDR", header) + chunks + pngChunk("IDAT", compressed.String()) + pngChunk("IEND", "")
}

func TestReadFrame(t *testing.T) {
	const fine = float32(0x0102) / 0xffff
	colored, grey := []float32{1, 0.4, 0, 0.6, 0.2, 0.8}, []float32{0.2, 1, 0.2, 1, 0.2, 1}
	const rgb = "\xff\x00\x33\x66\x99\xcc"
	for name, test := range map[string]struct {
		contents string
		want     []float32
	}{
		"PPM":              {"P6\n2 1\n255\n" + rgb, colored},
		"PPM comments":     {"P6# a\r# b 7\n 2\t1 # c\n255\n" + rgb, colored},
		"PPM maximum 5":    {"P6 2 1 5 \x05\x00\x01\x02\x03\x04", colored},
		"PGM":              {"P5 2 1 255\n\x33\xff", grey},
		"PGM blank pixels": {"P5 2 1 50\n\n#", []float32{0.2, 0.7, 0.2, 0.7, 0.2, 0.7}},
		"PGM maximum 1000": {"P5 2 1 1000\n\x00\xc8\x03\xe8", grey},
		"PGM 16 bits":      {"P5 2 1 65535\n\x01\x02\xff\xff", []float32{fine, 1, fine, 1, fine, 1}},
		"PNG":              {pngRow(t, 2, 8, 2, "", rgb), colored},
		"PNG grey":         {pngRow(t, 2, 8, 0, "", "\x33\xff"), grey},
		"PNG alpha":        {pngRow(t, 2, 8, 6, "", "\xff\x00\x33\x00\x66\x99\xcc\x33"), []float32{0.5, 0.48, 0.5, 0.52, 0.5, 0.56}},
		"PNG unused alpha": {pngRow(t, 2, 8, 6, "", "\xff\x00\x33\x00\x66\x99\xcc\x00"), colored},
		"PNG palette":      {pngRow(t, 2, 8, 3, pngChunk("PLTE", rgb)+pngChunk("tRNS", "\x00"), "\x00\x01"), []float32{0.5, 0.4, 0.5, 0.6, 0.5, 0.8}},
		"PNG 16-bit grey":  {pngRow(t, 2, 16, 0, "", "\x01\x02\xff\xff"), []float32{fine, 1, fine, 1, fine, 1}},
		"PNG 16-bit RGB":   {pngRow(t, 2, 16, 2, "", "\x01\x02\x00\x00\xff\xff\x33\x33\x66\x66\x99\x99"), []float32{fine, 0.2, 0, 0.4, 1, 0.6}},
		"PNG 1 bit":        {pngRow(t, 2, 1, 0, "", "\x40"), []float32{0, 1, 0, 1, 0, 1}},
		"PNG grey, alpha":  {pngRow(t, 2, 8, 4, "", "\x33\xff\xff\x33"), []float32{0.2, 0.6, 0.2, 0.6, 0.2, 0.6}},
		"PNG 16 bits":      {pngRow(t, 2, 16, 4, "", "\x01\x02\xff\xff\xff\xff\x33\x33"), []float32{fine, 0.6, fine, 0.6, fine, 0.6}},
	} {
		t.Run(name, func(t *testing.T) {
			frame, err := ReadFrame(tempFile(t, test.contents))
			require.NoError(t, err)
			require.Equal(t, [2]int{2, 1}, [2]int{frame.Width, frame.Height})
			require.InDeltaSlice(t, test.want, frame.Pix, 2e-5)
		})
	}
}

func TestReadFrameJPEG(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 1, 2))
	draw.Draw(img, img.Bounds(), image.NewUniform(color.RGBA{R: 204, G: 102, B: 51, A: 255}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	require.NoError(t, jpeg.Encode(&encoded, img, nil))
	frame, err := ReadFrame(tempFile(t, encoded.String()))
	require.NoError(t, err)
	require.InDeltaSlice(t, []float32{0.8, 0.8, 0.4, 0.4, 0.2, 0.2}, frame.Pix, 0.02)

	_, err = ReadFrame(tempFile(t, encoded.String()[:encoded.Len()-5]))
	require.ErrorContains(t, err, "cut off")
}

func TestReadFrameRejectsBadFiles(t *testing.T) {
	requireRejects(t, ReadFrame, "P6 # a\n1 1 300\n\x00\x01\x00\x02\x00\x03", map[string]string{
		"P3 1 1 255\n1 2 3":                "not a PNG",
		"P66 1 1 255\nabc":                 "not a PNG",
		"P6 8000 8000 255\nabc":            "cut off",
		"P6 -1 1 255\nabc":                 "size -1x1",
		"P6 1 0 255\nabc":                  "size 1x0",
		"P6 2000000000 2000000000 255\n":   "out of range",
		"P6 99999999999999999999 1 255\na": "bad number",
		"P6 1 1 0\nabc":                    "maximum value 0",
		"P6 1 1 65536\nabcdef":             "maximum value 65536",
		"P5 1 1 5\n\x06":                   "sample 6",
	})
	requireRejects(t, ReadFrame, pngRow(t, 1, 8, 2, "", "abc"), map[string]string{
		pngRow(t, 1<<27, 8, 2, "", "abc"):  "out of range",
		pngRow(t, 1<<26, 16, 6, "", "abc"): "cut off",
		pngRow(t, 1, 8, 2, "", "abc")[:45]: "cut off",
		"":                                 "empty",
	})
}

func TestReadFrames(t *testing.T) {
	black, white := tempFile(t, "P5 1 1 255\n\x00"), tempFile(t, "P5 1 1 255\n\xff")
	frame1, frame2, err := ReadFrames(black, white)
	require.NoError(t, err)
	require.Equal(t, []float32{0, 0, 0}, frame1.Pix)
	require.Equal(t, []float32{1, 1, 1}, frame2.Pix)

	tall := tempFile(t, "P5 1 2 255\nab")
	_, _, err = ReadFrames(black, tall)
	require.ErrorContains(t, err, black+" is 1x1 and "+tall+" is 1x2")
}

func TestFrameImageRoundsAndClamps(t *testing.T) {
	img := Frame{Width: 1, Height: 2, Pix: []float32{0.2, -1, 0.999, 2, 0, 0.4}}.Image()
	require.Equal(t, color.RGBA{R: 51, G: 255, A: 255}, img.At(0, 0))
	require.Equal(t, color.RGBA{G: 255, B: 102, A: 255}, img.At(0, 1))
}
