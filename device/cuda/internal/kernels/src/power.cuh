// Exact powers of integers.
#pragma once
#include "common.cuh"

// integerPower fails the run if the result does not exist or overflows T. A negative power is truncated, as a quotient is.
template <class T> OUTLINE T integerPower(i64 base, i64 exponent, Fault* fault) {
  if (base == 0 && exponent < 0) refuse(fault, dividedByZero);
  if (exponent == 0 || base == 1 || (base == -1 && exponent % 2 == 0)) return 1;
  if (base == 0 || base == -1) return T(base);
  if (exponent < 0) return 0;
  // The base is at least 2 in magnitude, so the loop ends within 64 turns.
  i64 result = 1;
  ROLLED for (i64 i = 0; i < exponent; i++) {
    i64 next = i64(u64(result) * u64(base));
    if (next / base != result || i64(T(next)) != next) {
      refuse(fault, powerOverflowed, base, exponent);
      return 0;
    }
    result = next;
  }
  return T(result);
}
