// The forms in which tensor cores take float32 factors.
#pragma once
#include "common.cuh"

// Halves is a float32 as the sum of two TF32. Tensor cores ignore the last 13 bits of low, of which at most one is not zero.
struct Halves {
  u32 high, low;
};

// halve is for finite numbers that do not round to infinity; others give NaN.
INLINE Halves halve(float x) {
  u32 high = (__float_as_uint(x) + 0x1000) & 0xffffe000;
  return {high, __float_as_uint(x - __uint_as_float(high))};
}

// halveAny puts an infinity in the low half beside a high half of ±1. No product of two low halves
// is taken, so it then meets only the other factor's high half, which is zero only if that factor is.
INLINE Halves halveAny(float x) {
  u32 high = (__float_as_uint(x) + 0x1000) & (fabsf(x) < 3.4e38f ? 0xffffe000 : 0xbf800000);
  return {high, __float_as_uint(x - __uint_as_float(high))};
}

// Layout is one step of a packed factor as it lies in shared memory: a row of stepDepth numbers for each column of the
// product, and for float32 all the high halves before the low ones. Rows are swizzled as warpgroup products want them.
template <int Precision> struct Layout {
  static constexpr bool halved = Precision == precision_float32, narrow = Precision == precision_bfloat16;
  static constexpr int rowBytes = narrow ? 64 : 128, parts = halved ? 2 : 1;
  static constexpr int instructions = rowBytes / 32;  // that cover the depth of a step

  static INLINE int chunk(int row, int index) { return row * rowBytes + (index ^ (narrow ? row / 2 % 4 : row % 8)) * 16; }

  // The depths are shuffled so that lane 4g + t of a warp needs depths 8t to 8t + 7 of the other factor.
  static INLINE int offset(int row, int depth) { return narrow ? chunk(row, depth % 8 / 2) + depth / 8 * 4 + depth % 2 * 2 : chunk(row, depth % 8) + depth / 8 * 4; }
};

// Fragments is a lane's share of one step of a warp's 16 rows, by part and instruction.
template <int Precision> struct Fragments {
  using L = Layout<Precision>;
  u32 words[L::parts][L::instructions][4];

  // values holds eight depths of the lane's two rows.
  INLINE Fragments(const float (&values)[2][8]) {
    UNROLLED for (int i = 0; i < 4 * L::instructions; i++) {
      const float* row = values[i % 2];
      u32& word = words[0][i / 4][i % 4];
      if constexpr (L::narrow) {
        word = toBFloat16s(row[i / 2 * 2], row[i / 2 * 2 + 1]);
      } else if constexpr (L::halved) {
        Halves halves = halveAny(row[i / 2]);
        word = halves.high, words[1][i / 4][i % 4] = halves.low;
      } else {
        word = toTF32(row[i / 2]);
      }
    }
  }
};
