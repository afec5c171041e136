package onnx_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
	"github.com/eddy/eddy/onnx"
)

func TestWhatDependsOnNoInputIsFolded(t *testing.T) {
	m := newMaker()
	x := m.input(1, 2, 5, 7)
	flow := m.Try(Exp(m.Try(Abs(m.weight(1, 2, 5, 7))))) // Core ML has neither operator.
	e := m.export(t, onnxkit.Runtime(t), m.Try(Warp(x, flow, WarpOptions{})), onnx.Options{Target: "coreml"})
	require.True(t, e.agrees(t, 2e-5))
	require.Equal(t, [][]string{{"GridSample"}}, onnxkit.Check(t, e.File))
}

// ONNX Runtime 1.24 gives eddy's one window, and 1.20 an empty tensor, which must not get out of the model.
func TestAnImageSmallerThanAPoolsKernelGivesEddysResultOrAnError(t *testing.T) {
	m := newMaker()
	pooled := m.Try(AvgPool2D(m.input(1, 2, 8, 8), PoolOptions{Kernel: two(3, 3), Stride: two(2, 2)}))
	e := m.export(t, onnxkit.Runtime(t), m.Try(Sum(pooled, ReduceOptions{})), onnx.Options{})
	require.Contains(t, string(e.File), "image_smaller_than_kernel")
	small, sum := ir.NewTensor(ir.Type{Shape: ir.Shape{1, 2, 1, 8}}), ir.NewTensor(ir.Type{})
	if err := e.session.Run(ort.Tensors{"x0": small}, ort.Tensors{"y": sum}); err != nil {
		t.Log(err)
		require.ErrorContains(t, err, "image_smaller_than_kernel")
	} else {
		require.True(t, e.agrees(t, 2e-5, gorgonia.Value(noise(1, 1, 2, 1, 8))))
	}
}
