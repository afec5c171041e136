package simd

import "golang.org/x/sys/cpu"

// supported lists the processor's instruction sets, best first. GODEBUG turns
// them off: cpu.avx512f=off leaves AVX2, and cpu.avx2=off neither.
func supported() []path {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasBMI2 {
		return []path{{"avx2", &kernelsAVX2}}
	}
	return []path{{"avx512", &kernelsAVX512}, {"avx2", &kernelsAVX2}}
}
