package simd

import "golang.org/x/sys/cpu"

// supported lists the processor's instruction sets, best first. GODEBUG turns
// them off: cpu.avx512f=off leaves AVX2, and cpu.avx2=off neither.
func supported() []path {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	narrow, wide := path{name: "avx2", kernels: &kernelsAVX2}, path{name: "avx512", kernels: &kernelsAVX512}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasBMI2 {
		return []path{narrow}
	}
	// Processors with AMX issue the vector form at half the rate of float32, so it gains them nothing.
	if cpu.X86.HasAVX512BF16 && cpu.X86.HasAVX512BW && !cpu.X86.HasAMXBF16 {
		wide.paired = &kernelsBFloat16
	}
	return []path{wide, narrow}
}
