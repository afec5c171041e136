package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItLearns(t *testing.T) {
	var out strings.Builder
	_, err := train(devices{"cpu", "cpu", "cpu"}, &out)
	require.NoError(t, err)
	var errors [10]float64
	for i, match := range regexp.MustCompile(`error (\S+)`).FindAllStringSubmatch(out.String(), -1) {
		_, err := fmt.Sscan(match[1], &errors[i])
		require.NoError(t, err)
	}
	require.Less(t, errors[9], errors[0]*0.8)
}
