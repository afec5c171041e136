//go:build !amd64

package simd

func supported() []path { return nil }
