package main

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItLearnsTheShapes(t *testing.T) {
	if testing.Short() {
		t.Skip("training is slow under emulation and the race detector")
	}
	accuracy, err := train(t.Context(), 80, io.Discard)
	require.NoError(t, err)
	require.Greater(t, accuracy, float32(0.8))
}
