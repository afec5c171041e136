package train

import (
	"encoding/binary"
	"encoding/hex"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// eventsOf lists the steps of a run's events, as their first byte.
func eventsOf(t *testing.T, f Folder) (steps []byte) {
	paths, err := filepath.Glob(f.path(eventsPrefix + "*"))
	require.NoError(t, err)
	require.LessOrEqual(t, len(paths), 2)
	var data []byte
	for _, path := range paths {
		data = append(data, contents(t, path)...)
	}
	const header, footer, stepAt = 12, 4, 10
	for ; len(data) > 0; data = data[header+binary.LittleEndian.Uint64(data)+footer:] {
		steps = append(steps, data[header+stepAt])
	}
	return steps
}

func TestEventsAreThoseOfTheLog(t *testing.T) {
	require.Equal(t, []byte{0, 0, 0, 4, 8, 10, 12, 16, 20, 24, 28, 30}, eventsOf(t, finished(t)))
}

// TensorBoard's own RecordWriter made these bytes from the same event.
func TestScalarsAreWrittenAsTensorBoardWritesThem(t *testing.T) {
	require.Equal(t, "3200000000000000241956ec0900002040fc54d94110ac022a240a0b0a046c6f7373150000803e0a150a0e76616c69646174696f6e2f657065150000c03f759c532b",
		hex.EncodeToString(appendScalars(nil, Record{"time": 1700000000.5, "step": 300, "loss": 0.25, "validation/epe": 1.5})))
}
