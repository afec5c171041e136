// Conversions between element types.
#include "common.cuh"

// inRange says whether a number is in the target's range, once it is rounded to a float or truncated to an integer.
template <class T> INLINE bool inRange(const Cast<T>& p, double x) {
  if (p.target == type_float32) return !(fabs(x) >= p.above && fabs(x) < infinity());
  return x - p.least > -1 && x < p.above;
}

template <class T> INLINE void convert(const Cast<T>& p) {
  i64 i = threadIndex();
  if (i >= p.count) return;
  T x = p.from[i];
  if (p.fault && !inRange(p, double(x))) return refuse(p.fault, castOutOfRange, i, p.target);
  switch (p.target) {
    case type_float32: static_cast<float*>(p.to)[i] = float(x); break;
    case type_float64: static_cast<double*>(p.to)[i] = double(x); break;
    case type_int32: static_cast<int*>(p.to)[i] = int(x); break;
    case type_int64: static_cast<i64*>(p.to)[i] = i64(x); break;
    case type_uint8: static_cast<u8*>(p.to)[i] = u8(int(x)); break;
    case type_bool: static_cast<u8*>(p.to)[i] = x != 0;
  }
}

FLOAT_KERNELS(cast, Cast, convert)
KERNEL(cast_int32, Cast<int>, convert)
KERNEL(cast_int64, Cast<i64>, convert)
KERNEL(cast_uint8, Cast<u8>, convert)
KERNEL(cast_bool, Cast<u8>, convert)
