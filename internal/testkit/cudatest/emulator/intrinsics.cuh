// Stands in for the kernels' header of this name, and for what NVIDIA's compiler has built in.
#pragma once
#include <math.h>
#include <string.h>

#include "emulator.h"

#define INLINE inline
#define OUTLINE static

#define BOUNDED_KERNEL(name, Params, threads, resident, ...) \
  static emulator::Kernel name##_entry(#name, sizeof(Params), threads, [](const void* p) { __VA_ARGS__(*static_cast<const Params*>(p)); });
#define KERNEL(name, Params, ...) BOUNDED_KERNEL(name, Params, 256, 1, __VA_ARGS__)

struct Coordinate {
  unsigned x;
};

extern Coordinate threadIdx, blockIdx, blockDim, gridDim;
extern char* sharedBytes;

template <class To, class From> inline To bitsAs(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

inline float __uint_as_float(unsigned x) { return bitsAs<float>(x); }
inline unsigned __float_as_uint(float x) { return bitsAs<unsigned>(x); }
inline double __longlong_as_double(long long x) { return bitsAs<double>(x); }
inline long long __double_as_longlong(double x) { return bitsAs<long long>(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }

inline void atomicMax(int* at, int x) { *at = *at > x ? *at : x; }
inline void atomicAdd(unsigned long long* at, unsigned long long x) { *at += x; }
inline void atomicOr(unsigned long long* at, unsigned long long x) { *at |= x; }

inline void __syncthreads() { emulator::barrier(); }
inline void __syncwarp() { emulator::collective(nullptr, [](void* const*) {}); }

template <class T> inline T __shfl_sync(unsigned mask, T value, int from) {
  struct Lane {
    T value, got;
    int from;
  } own{value, value, from};
  if (mask != ~0u) emulator::die("only whole warps shuffle here");
  emulator::collective(&own, [](void* const* all) {
    auto lanes = reinterpret_cast<Lane* const*>(all);
    for (int i = 0; i < 32; i++) lanes[i]->got = lanes[lanes[i]->from % 32]->value;
  });
  return own.got;
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int distance) { return __shfl_sync(mask, value, threadIdx.x ^ distance); }

inline unsigned sharedAddress(const void* pointer) { return static_cast<const char*>(pointer) - emulator::sharedMemory; }

using emulator::awaitWarpgroupProducts;
using emulator::commitCopies;
using emulator::copyAsync;
using emulator::loadMatrices;

template <int Pending> inline void awaitCopies() { emulator::awaitCopies(Pending); }

inline void meet() {
  if (blockDim.x != 256) emulator::die("a barrier is for 256 threads");
  emulator::barrier();
}

inline unsigned toTF32(float x) { return x != x ? 0x7fffe000 : (__float_as_uint(x) + 0x1000) & 0xffffe000; }

inline unsigned toBFloat16s(float low, float high) {
  auto round = [](float x) { return x != x ? 0x7fff : (__float_as_uint(x) + 0x7fff + (__float_as_uint(x) >> 16 & 1)) >> 16; };
  return round(low) | round(high) << 16;
}

template <bool BFloat16> inline void warpProduct(float* d, const unsigned* a, const unsigned* b) { emulator::warpProduct(BFloat16, d, a, b); }

inline void publishShared() {}
template <class T> inline void pin(T&) {}
inline void beginWarpgroupProducts() {}

template <bool BFloat16, int Width> inline void warpgroupProduct(float* d, const unsigned* a, unsigned long long b, bool keep) {
  emulator::warpgroupProduct(BFloat16, Width, d, a, b, keep);
}
