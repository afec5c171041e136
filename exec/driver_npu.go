//go:build !cpuonly

package exec

import _ "github.com/eddy/eddy/device/npu" // registers "npu"
