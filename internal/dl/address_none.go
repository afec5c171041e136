//go:build !windows && (!(linux || darwin) || !(amd64 || arm64) || cpuonly)

package dl

// BindAddress is never reached in this build, in which no library loads. Importing purego would link the C library dynamically.
func BindAddress(any, uintptr) {}
