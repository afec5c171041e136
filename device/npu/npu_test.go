package npu_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/internal/testkit/onnxkit"
)

func TestTheReferenceProviderKeepsTheContract(t *testing.T) {
	onnxkit.Runtime(t)
	d, err := device.Open("npu:reference")
	require.NoError(t, err)
	for kind, tally := range devicetest.Run(t, d, devicetest.Options{Requests: 300}) {
		t.Log(kind, tally)
	}
}
