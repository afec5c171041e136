package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItLearnsToGoOnWithAText(t *testing.T) {
	if testing.Short() {
		t.Skip("training is slow under emulation and the race detector")
	}
	const line = "sphinx of a word\n"
	var out strings.Builder
	require.NoError(t, run(t.Context(), []byte(strings.Repeat(line, 9)), "sph", 70, &out))
	require.Contains(t, out.String(), line)
	require.ErrorContains(t, run(t.Context(), []byte("short"), "s", 1, &out), "more than 32 bytes")
}
