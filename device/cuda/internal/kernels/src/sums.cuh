// Sums into places that only the data knows.
//
// They are taken in integers, whose order does not matter. A first pass finds the largest exponent that reaches
// each cell, a second adds the terms in fixed point below that exponent, and scatter.cu's settle rounds the totals once.
#pragma once
#include "common.cuh"

constexpr int notFinite = 0x7ff, positive = 1, negative = 2;

template <class T> constexpr int wordsOf = sizeof(T) / 4;

INLINE double timesPowerOfTwo(double x, int n) {
  return x * __longlong_as_double(i64(1023 + n / 2) << 52) * __longlong_as_double(i64(1023 + n - n / 2) << 52);
}

template <class T> INLINE void add(const Sums<T>& sums, i64 cell, double term) {
  if (term == 0) return;
  int exponent = __double_as_longlong(term) >> 52 & 0x7ff;
  if (sums.measuring) {
    atomicMax(sums.exponents + cell, exponent);
    return;
  }
  u64* words = sums.words + cell * wordsOf<T>;
  if (int largest = sums.exponents[cell]; largest != notFinite) {
    double scaled = timesPowerOfTwo(term, sums.bits + 1022 - largest), whole = rint(scaled);
    atomicAdd(words, u64(i64(whole)));
    if (wordsOf<T> == 2) atomicAdd(words + 1, u64(i64(rint(timesPowerOfTwo(scaled - whole, sums.bits)))));
  } else if (exponent == notFinite) {
    atomicOr(words, u64(term > 0 ? positive : term < 0 ? negative : positive | negative));
  }
}
