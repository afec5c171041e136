//go:build !amd64 && !arm64

package simd

func supported() []path { return nil }
