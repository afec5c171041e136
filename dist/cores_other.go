//go:build !linux

package dist

func allowedCores() string { return "all" }
