// All that the kernels need beyond plain C++ and CUDA's built-in functions. The emulator has a header of this name too.
#pragma once

#define INLINE __device__ __forceinline__
#define OUTLINE static __device__ __noinline__

// An entry point passes its one parameter to a function. At least `resident` blocks are to fit on a processor.
#define BOUNDED_KERNEL(name, Params, threads, resident, ...) \
  extern "C" __global__ void __launch_bounds__(threads, resident) name(const __grid_constant__ Params p) { __VA_ARGS__(p); }
#define KERNEL(name, Params, ...) \
  extern "C" __global__ void name(const __grid_constant__ Params p) { __VA_ARGS__(p); }

extern __shared__ __align__(32) char sharedBytes[];

INLINE unsigned sharedAddress(const void* pointer) { return unsigned(__cvta_generic_to_shared(pointer)); }

// Starts to copy 16 bytes to shared memory, or to write zeros there.
INLINE void copyAsync(unsigned to, const void* from, bool present) {
  asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;" ::"r"(to), "l"(__cvta_generic_to_global(from)), "r"(present ? 16 : 0) : "memory");
}

INLINE void commitCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int Pending> INLINE void awaitCopies() { asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory"); }

// A barrier of 256 threads, which different warps may reach at different places in the code.
INLINE void meet() { asm volatile("barrier.sync 1, 256;" ::: "memory"); }

INLINE unsigned toTF32(float x) {
  unsigned bits;
#if __CUDA_ARCH__ >= 900
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));  // one instruction, where the other takes three
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
#endif
  return bits;
}

INLINE unsigned toBFloat16s(float low, float high) {
  unsigned bits;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
}

// Lane 8i + r gives the address of row r of matrix i, and lane 4r + w gets word w of row r of each.
INLINE void loadMatrices(unsigned* words, unsigned address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) : "r"(address) : "memory");
}

#define MMA(shape, type) \
  asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

// A warp adds a product to 16 × 8 sums. Lane 4g + t holds columns 2t and 2t + 1 of rows g and g + 8 of d; word t of rows g
// and g + 8 of a, and then word t + 4 of each; and words t and t + 4 of column g of b. A word is one TF32, or two bfloat16.
template <bool BFloat16> INLINE void warpProduct(float* d, const unsigned* a, const unsigned* b) {
  if constexpr (BFloat16) MMA("m16n8k16", "bf16");
  else MMA("m16n8k8", "tf32");
}

// The rest is for sm_90a.

// Lets warpgroup products see what this thread has written to shared memory.
INLINE void publishShared() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// Keeps the compiler from moving a register's reads and writes past this point.
INLINE void pin(float& x) { asm volatile("" : "+f"(x)::"memory"); }
INLINE void pin(unsigned& x) { asm volatile("" : "+r"(x)::"memory"); }

INLINE void beginWarpgroupProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

INLINE void awaitWarpgroupProducts() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

#define SUMS4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS16(i) SUMS4(i), SUMS4(i + 4), SUMS4(i + 8), SUMS4(i + 12)
#define NAMES16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define NAMES32 NAMES16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES64 NAMES32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
                        ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define WGMMA_OF(shape, sums, factors, keeps, last, ...) \
  asm volatile("{\n.reg .pred p;\nsetp.ne.b32 p, " keeps ", 0;\nwgmma.mma_async.sync.aligned." shape " {" sums "}, " factors ", p, 1, 1" last ";\n}" \
               : __VA_ARGS__ : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int(keep)) : "memory")
#define WGMMA(width, sums, factors, keeps, ...) \
  if constexpr (Width == width && BFloat16) WGMMA_OF("m64n" #width "k16.f32.bf16.bf16", sums, factors, keeps, ", 0", __VA_ARGS__); \
  else if constexpr (Width == width) WGMMA_OF("m64n" #width "k8.f32.tf32.tf32", sums, factors, keeps, "", __VA_ARGS__)

// Four warps start a product into 64 × Width sums. Each holds 16 rows of d and a, as for warpProduct. b describes shared memory.
template <bool BFloat16, int Width> INLINE void warpgroupProduct(float* d, const unsigned* a, unsigned long long b, bool keep) {
  WGMMA(32, NAMES16, "{%16, %17, %18, %19}, %20", "%21", SUMS16(0));
  WGMMA(64, NAMES32, "{%32, %33, %34, %35}, %36", "%37", SUMS16(0), SUMS16(16));
  WGMMA(128, NAMES64, "{%64, %65, %66, %67}, %68", "%69", SUMS16(0), SUMS16(16), SUMS16(32), SUMS16(48));
}
