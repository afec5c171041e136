// Gather and its transpose, and the last step of the sums in sums.cuh.
#include "sums.cuh"

template <class T> INLINE void settle(const Sums<T>& p) {
  i64 cell = threadIndex();
  if (cell >= p.count) return;
  const u64* words = p.words + cell * wordsOf<T>;
  double total = i64(words[0]);
  if (wordsOf<T> == 2) total += timesPowerOfTwo(i64(words[1]), -p.bits);
  if (int largest = p.exponents[cell]; largest != notFinite) p.out[cell] = timesPowerOfTwo(total, largest - 1022 - p.bits);
  else p.out[cell] = words[0] == positive ? infinity() : words[0] == negative ? -infinity() : notANumber();
}

// Integers are their own fixed point, so they need one pass only.
INLINE void add(const Sums<i64>& sums, i64 cell, i64 term) { atomicAdd(sums.words + cell, u64(term)); }

template <class T> INLINE void gather(const Gather<T>& p) {
  i64 i = threadIndex(), at[2];
  if (i >= p.count) return;
  locate(p.nest, i, at);
  i64 place = p.index[at[1]];
  if (!within(place, p.length)) return refuse(p.fault, outOfRange, place, p.length);
  if (p.sums.words) add(p.sums, at[0] + place * p.stride, p.in[i]);
  else p.sums.out[i] = p.in[at[0] + place * p.stride];
}

FLOAT_KERNELS(settle, Sums, settle)
NUMBER_KERNELS(gather, Gather, gather)
