// The two ways to multiply one step of a tile. In float32 that is three products of halves, the small ones
// first. Tensor cores round toward zero as they add, so there they add up only one step, and ordinary additions do the rest.
#pragma once
#include "formats.cuh"

// Warps is for compute capability 8.0 and up.
struct Warps {
  static constexpr bool takeTurns = false;

  static INLINE void publish() {}
  template <int Precision> static INLINE void settle(Fragments<Precision>&) {}

  template <int Width, int Precision> static INLINE void multiply(float (&sums)[Width / 2], Fragments<Precision>& a, u32 factor) {
    using L = Layout<Precision>;
    int lane = threadIdx.x % 32;
    UNROLLED for (int column = 0; column < Width; column += 8) {
      u32 b[L::parts][2 * L::instructions];
      UNROLLED for (int part = 0; part < L::parts; part++)
        UNROLLED for (int i = 0; i < 2 * L::instructions; i += 4)
          loadMatrices(b[part] + i, factor + (part * Width + column) * L::rowBytes + L::chunk(lane % 8, i + lane / 8));
      float latest[4] = {}, *d = L::halved ? latest : sums + column / 2;
      if constexpr (L::halved)
        UNROLLED for (int i = 0; i < 2 * L::instructions; i++) warpProduct<false>(d, a.words[i % 2][i / 2], b[1 - i % 2] + i / 2 * 2);
      UNROLLED for (int i = 0; i < L::instructions; i++) warpProduct<L::narrow>(d, a.words[0][i], b[0] + 2 * i);
      if constexpr (L::halved)
        UNROLLED for (int i = 0; i < 4; i++) sums[column / 2 + i] += latest[i];
    }
  }
};

// Warpgroups is for compute capability 9.0 alone. In float32 it replaces the sums, for its caller to add while the other warpgroup multiplies.
struct Warpgroups {
  static constexpr bool takeTurns = true;

  static INLINE void publish() { publishShared(); }

  // settle has the fragments computed here, rather than between the products that use them.
  template <int Precision> static INLINE void settle(Fragments<Precision>& a) {
    using L = Layout<Precision>;
    UNROLLED for (int i = 0; i < 4 * L::instructions * L::parts; i++) pin(a.words[i / 4 / L::instructions][i / 4 % L::instructions][i % 4]);
  }

  template <int Width, int Precision> static INLINE void multiply(float (&sums)[Width / 2], Fragments<Precision>& a, u32 factor) {
    using L = Layout<Precision>;
    // In units of 16 bytes: the address, a field that swizzled rows do not use, and the distance between groups of eight rows. Then the swizzle.
    u64 first = (factor & 0x3ffff) >> 4 | u64(1) << 16 | u64(8 * L::rowBytes >> 4) << 32 | u64(L::narrow ? 2 : 1) << 62;
    auto b = [&](int part, int i) { return first + (part * Width * L::rowBytes + 32 * i) / 16; };
    UNROLLED for (int i = 0; i < Width / 2; i++) pin(sums[i]);
    beginWarpgroupProducts();
    if constexpr (L::halved)
      UNROLLED for (int i = 0; i < 2 * L::instructions; i++) warpgroupProduct<false, Width>(sums, a.words[i % 2][i / 2], b(1 - i % 2, i / 2), i > 0);
    UNROLLED for (int i = 0; i < L::instructions; i++) warpgroupProduct<L::narrow, Width>(sums, a.words[0][i], b(0, i), true);
    awaitWarpgroupProducts();
    UNROLLED for (int i = 0; i < Width / 2; i++) pin(sums[i]);
  }
};
