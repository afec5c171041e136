// What every module uses.
#pragma once
#include <intrinsics.cuh>

typedef long long i64;
typedef unsigned long long u64;
typedef unsigned u32;
typedef unsigned char u8;

#include "params.cuh"

#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define FLOAT_KERNELS(name, Params, ...) KERNEL(name##_float32, Params<float>, __VA_ARGS__) KERNEL(name##_float64, Params<double>, __VA_ARGS__)

// The same, for floats and integers.
#define NUMBER_KERNELS(name, Params, function) FLOAT_KERNELS(name, Params, function) \
  KERNEL(name##_int32, Params<int>, function) KERNEL(name##_int64, Params<i64>, function) KERNEL(name##_uint8, Params<u8>, function)

// The float kernels of a function that takes one channel at a time or four.
#define CHANNEL_KERNELS(name, Params, function) FLOAT_KERNELS(name##1, Params, function<1>) FLOAT_KERNELS(name##4, Params, function<4>)

// Vec is loaded and stored by one instruction.
template <class T, int N = 4> struct alignas(N * sizeof(T)) Vec {
  T at[N];
  INLINE T& operator[](int i) { return at[i]; }
  INLINE const T& operator[](int i) const { return at[i]; }
};

template <int N, class T> INLINE Vec<T, N> load(const T* from) { return *reinterpret_cast<const Vec<T, N>*>(from); }
template <int N, class T> INLINE void store(T* to, Vec<T, N> v) { *reinterpret_cast<Vec<T, N>*>(to) = v; }

template <class T> INLINE T* shared() { return reinterpret_cast<T*>(sharedBytes); }

INLINE i64 threadIndex() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
INLINE i64 threadCount() { return i64(gridDim.x) * blockDim.x; }

// take returns the remainder of n, which is not negative, and leaves the quotient in its place.
INLINE i64 take(i64& n, const Divisor& d) {
  i64 whole = n;
  n = __umul64hi(u64(n) << 1, d.magic) >> d.shift;
  return whole - n * d.value;
}

INLINE int take(int& n, const Divisor& d) {
  int whole = n;
  n = __umulhi(u32(n) << 1, d.shortMagic) >> d.shift;
  return whole - n * int(d.value);
}

// locate finds where step index of a nest is in each of its first N tensors.
template <int N> INLINE void locate(const Nest& nest, i64 index, i64 (&at)[N]) {
  UNROLLED for (int i = 0; i < N; i++) at[i] = 0;
  ROLLED for (int axis = 0; axis < nest.rank; axis++) {
    i64 place = axis + 1 < nest.rank ? take(index, nest.counts[axis]) : index;
    UNROLLED for (int i = 0; i < N; i++) at[i] += place * nest.strides[axis][i];
  }
}

INLINE bool within(i64 i, i64 length) { return u64(i) < u64(length); }
INLINE bool within(int i, int length) { return u32(i) < u32(length); }

template <class T> INLINE T least(T a, T b) { return a < b || a != a ? a : b; }
template <class T> INLINE T most(T a, T b) { return a > b || a != a ? a : b; }
template <class T> INLINE T signum(T x) { return x > 0 ? T(1) : x != 0 && x == x ? T(-1) : x; }
template <class T> INLINE T gate(T x, T control, T slope) { return !(control <= 0) ? x : slope == 0 ? T(0) : T(slope * x); }

// beats says whether x takes the lead from an earlier element: the first NaN wins, or else the first maximum.
template <class T> INLINE bool beats(T x, T earlier) { return earlier == earlier && !(x <= earlier); }

INLINE float infinity() { return __uint_as_float(0x7f800000); }
INLINE float notANumber() { return __uint_as_float(0x7fffffff); }

// refuse has the stream's next wait fail.
INLINE void refuse(Fault* fault, int kind, i64 index = 0, i64 length = 0) { *fault = {kind, index, length}; }
