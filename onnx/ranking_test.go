package onnx_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

func TestAnExportedRankingPutsNaNAboveAllAndKeepsTiesInOrder(t *testing.T) {
	r, inf := onnxkit.Runtime(t), float32(math.Inf(1))
	for _, smallest := range []bool{false, true} {
		m := newMaker()
		_, index, err := TopK(m.fed(testkit.Tensor([]float32{1, inf, inf - inf, 1, -inf, inf - inf, 0}, 7)), 0, TopKOptions{K: 6, Smallest: smallest})
		require.NoError(t, err)
		require.True(t, m.export(t, r, index, onnx.Options{}).agrees(t, 0))
	}
}
