//go:build !cpuonly

package exec

import _ "github.com/eddy/eddy/device/cuda" // registers the kind "cuda"
