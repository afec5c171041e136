package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryConstructorHasItsMethod(t *testing.T) {
	want, err := generate("../..")
	require.NoError(t, err)
	got, err := os.ReadFile(filepath.Join("../..", output))
	require.NoError(t, err)
	require.Equal(t, string(want), string(got), "run go generate ./nn")
}
