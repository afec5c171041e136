package flow

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// readWidePair reads two rows of 16-bit samples as a pair, and returns their red planes.
func readWidePair(t *testing.T, first, second []int) (a, b []float32) {
	write := func(samples []int) string {
		data := fmt.Appendf(nil, "P5 %d 1 65535\n", len(samples))
		for _, sample := range samples {
			data = binary.BigEndian.AppendUint16(data, uint16(sample))
		}
		return tempFile(t, string(data))
	}
	frame1, frame2, err := ReadFrames(write(first), write(second))
	require.NoError(t, err)
	return frame1.plane(0), frame2.plane(0)
}

func TestAPairSharesOneRange(t *testing.T) {
	for name, test := range map[string]struct {
		first, second []int
		want          []float32
	}{
		"10 bits":        {[]int{23, 523}, []int{523, 1023}, []float32{0, 0.5, 0.5, 1}},
		"thermal":        {[]int{51241, 51711}, []int{51711, 52181}, []float32{0, 0.5, 0.5, 1}},
		"dead and lit":   {[]int{0, 51241}, []int{52181, 65535}, []float32{0, 0, 1, 1}},
		"full range":     {[]int{13107, 26214}, []int{52428, 52429}, []float32{0.2, 0.4, 0.8, 0.8}},
		"widened 8 bits": {[]int{51 * 257, 102 * 257}, []int{51 * 257, 0}, []float32{0.2, 0.4, 0.2, 0}},
		"nearly flat":    {[]int{4000, 4001}, []int{4001, 4000}, []float32{127.0 / 255, 128.0 / 255, 128.0 / 255, 127.0 / 255}},
		"black":          {[]int{0, 0}, []int{0, 0}, []float32{0, 0, 0, 0}},
	} {
		a, b := readWidePair(t, test.first, test.second)
		require.InDeltaSlice(t, test.want, slices.Concat(a, b), 1e-4, name)
	}
}

func TestHotPixelsDoNotSetTheRange(t *testing.T) {
	ramp := make([]int, 1001)
	for i := range ramp {
		ramp[i] = 3000 + i
	}
	hot := slices.Clone(ramp)
	hot[7], hot[8] = 60000, 5
	a, b := readWidePair(t, ramp, hot)
	require.InDeltaSlice(t, []float32{0, 0.5, 1, 1, 0, 0.5}, []float32{a[0], a[500], a[1000], b[7], b[8], b[500]}, 1e-4)
}
