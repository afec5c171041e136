package simd

//go:generate go run -C gen ./neon -dir ..

// supported lists NEON, which every arm64 processor has.
func supported() []path { return []path{{name: "neon", kernels: &kernelsNEON}} }
