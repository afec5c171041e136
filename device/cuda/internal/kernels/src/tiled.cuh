// The implicit GEMM. A block computes tileRows × Width sums, and each of its eight warps 16 whole rows.
//
// Patches of the image reach shared memory as they are, and are rounded on their way to the registers. The other factor has
// been packed. Rows are pixels and the depth is the patch; if Transposed, as for a weight's gradient, it is the other way round.
#pragma once
#include "engines.cuh"
#include "product.cuh"

constexpr int patchBytes = tileRows * stepDepth * 4;

// Patches moves one step's patches. They lie in 16-byte chunks along the channels, swizzled so that no two lanes want one bank.
template <bool Transposed> struct Patches {
  const Product<float>& p;
  const Problem& q;
  const Vec<float>* image;
  int pixels, length;
  QuadPlace rows[4];

  static INLINE int chunk(int pixel, int index) { return Transposed ? pixel * 512 + (index ^ pixel / 8 * 2) * 16 : pixel * 128 + (index ^ pixel % 8) * 16; }

  INLINE QuadPlace place(bool ofPixel, int first) const {
    int i = first + (ofPixel ? threadIdx.x / 8 : threadIdx.x % 8 * 4);
    QuadPlace found = ofPixel ? QuadPlace::ofPixel(p, q, i) : QuadPlace::inPatch(p, q, i);
    if (i >= (ofPixel ? pixels : length)) found.y = -(1 << 30);
    return found;
  }

  INLINE Patches(const Product<float>& p, const Problem& q, int group, int firstRow)
      : p(p), q(q), image(reinterpret_cast<const Vec<float>*>(p.image + q.image + group * p.channels.value)), pixels(q.pixels), length(q.taps * p.channels.value) {
    UNROLLED for (int i = 0; i < 4; i++) rows[i] = place(!Transposed, firstRow + 32 * i);
  }

  INLINE void fetch(u32 to, int step) const {
    QuadPlace depth = place(Transposed, step * stepDepth);
    to += chunk(threadIdx.x / 8, threadIdx.x % 8);
    UNROLLED for (int i = 0; i < 4; i++) {
      bool present = rows[i].inImage(p, depth);
      copyAsync(to + i * (Transposed ? 128 : 32 * 128), image + (present ? rows[i].offset + depth.offset : 0), present);
    }
  }

  // Lane 4g + t takes depths 8t to 8t + 7 of its warp's rows g and g + 8, or if Transposed of rows 2g and 2g + 1.
  static INLINE void read(float (&values)[2][8], const char* from) {
    int warp = threadIdx.x / 32, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    if constexpr (Transposed) {
      from += chunk(8 * t, 4 * warp + g / 2) + g % 2 * 8;
      UNROLLED for (int k = 0; k < 8; k++) {
        Vec<float, 2> pair = load<2>(reinterpret_cast<const float*>(from + k * 512));
        values[0][k] = pair[0], values[1][k] = pair[1];
      }
    } else {
      UNROLLED for (int i = 0; i < 4; i++) {
        Vec<float> quad = load<4>(reinterpret_cast<const float*>(from + chunk(16 * warp + g, 2 * t + i % 2) + i / 2 * 8 * 128));
        UNROLLED for (int k = 0; k < 4; k++) values[i / 2][i % 2 * 4 + k] = quad[k];
      }
    }
  }
};

// storeRows passes a warp's sums through shared memory, to write whole rows at any alignment. Each row's offset lies behind it.
template <int Width> INLINE void storeRows(const Product<float>& p, const Problem& q, const float (&sums)[Width / 2], float* out, int firstRow, int firstColumn, int group) {
  constexpr int pitch = Width + 8;
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, rows = least<int>(16, q.pixels - firstRow - 16 * warp);
  float* staged = shared<float>() + 16 * warp * pitch;
  auto offset = [&](int row) -> i64& { return *reinterpret_cast<i64*>(staged + row * pitch + Width); };
  meet();
  UNROLLED for (int i = 0; i < Width / 2; i += 2) store<2>(staged + (lane / 4 + i % 4 * 4) * pitch + i / 4 * 8 + lane % 4 * 2, {{sums[i], sums[i + 1]}});
  if (lane < rows) offset(lane) = outOffset(p, q, firstRow + 16 * warp + lane);
  __syncwarp();
  int left = p.columns.value - firstColumn - lane, column = group * p.columns.value + firstColumn + lane;
  float biases[Width / 32];
  UNROLLED for (int i = 0; i < Width / 32; i++) biases[i] = 32 * i < left ? biasAt(p.epilogue, column + 32 * i) : 0;
  _Pragma("unroll 2") for (int row = 0; row < rows; row++) {
    float* to = out + offset(row) + column;
    UNROLLED for (int i = 0; i < Width / 32; i++) {
      float x = activate(p.epilogue, staged[row * pitch + 32 * i + lane] + biases[i]);
      if (32 * i < left) to[32 * i] = x;
    }
  }
}

// storeColumns writes the transpose: a row of that length for each column.
template <int Width> INLINE void storeColumns(const Product<float>& p, int length, const float (&sums)[Width / 2], float* out, int firstRow, int firstColumn, int group) {
  int row = firstRow + threadIdx.x / 4 * 2, column = firstColumn + threadIdx.x % 4 * 2, left = row < length ? p.columns.value - column : 0;
  out += (group * p.columns.value + column) * length + row;
  UNROLLED for (int i = 0; i < Width / 4; i++)
    if (int ahead = i / 2 * 8 + i % 2; ahead < left) store<2>(out + i64(ahead) * length, {{sums[i / 2 * 4 + i % 2], sums[i / 2 * 4 + i % 2 + 2]}});
}

template <class Engine, int Precision, int Width, int Stages, bool Transposed> INLINE void tiled(const Product<float>& p) {
  using L = Layout<Precision>;
  constexpr int factorBytes = L::parts * Width * L::rowBytes, stageBytes = patchBytes + factorBytes;
  static_assert(Stages * stageBytes >= tileRows * (Width + 8) * 4, "the sums are staged in the same memory");
  int split = blockIdx.x, columnTile = take(split, p.columnTiles), group = take(split, p.groups);
  const Problem q = p.problems[take(split, p.problemCount)];
  int firstRow = take(split, p.rowTiles) * tileRows;
  Patches<Transposed> patches(p, q, group, firstRow);
  if (firstRow >= (Transposed ? patches.length : patches.pixels)) return;
  int allSteps = ((Transposed ? patches.pixels : patches.length) + stepDepth - 1) / stepDepth, share = allSteps / p.splits, spare = allSteps % p.splits;
  int first = split * share + least(split, spare), steps = share + (split < spare);
  constexpr int warpBytes = factorBytes > 4096 ? factorBytes / 8 : 512;  // of a step's factor, that one warp copies
  int own = threadIdx.x / 32 * warpBytes + threadIdx.x % 32 * 16;
  const char* factor = p.packed + (q.firstStep * p.groups.value * p.columnTiles.value + (group * p.columnTiles.value + columnTile) * allSteps + first) * factorBytes + own;

  char* stages = sharedBytes + (-sharedAddress(sharedBytes) & (stageAlignment - 1));
  u32 address = sharedAddress(stages);
  int fetched = 0;
  auto fetch = [&] {
    if (fetched < steps) {
      u32 to = address + u32(fetched) % Stages * stageBytes;
      patches.fetch(to, first + fetched);
      UNROLLED for (int at = 0; at < warpBytes; at += 512)
        if (8 * warpBytes == factorBytes || own < factorBytes) copyAsync(to + patchBytes + own + at, factor + at, true);
      factor += factorBytes;
    }
    commitCopies();
    fetched++;
  };

  // There is one barrier a step, after which the last step's stage is free. Where warpgroups take turns, the early one passes
  // it between preparing and multiplying, and the other before both, so that one multiplies while the other prepares.
  // The early one then reads a step before that step's barrier, which therefore stands for the next step's copies too.
  // A thread sees to those just before it starts more: there nobody waits for it, and its fence finds few under way.
  bool early = Engine::takeTurns && __shfl_sync(~0u, threadIdx.x / 128, 0) == 0;
  auto receive = [] {
    awaitCopies<Stages - (Engine::takeTurns ? 4 : 2)>();
    Engine::publish();
  };
  ROLLED while (fetched < Stages - 1 - early) fetch();
  if (Engine::takeTurns) receive(), meet();
  float sums[Width / 2] = {}, latest[Width / 2] = {};
  constexpr bool addsLater = L::halved && Engine::takeTurns;
  auto gather = [&] {
    if constexpr (addsLater) UNROLLED for (int i = 0; i < Width / 2; i++) sums[i] += latest[i];
  };
  ROLLED for (int step = 0; step < steps; step++) {
    u32 stage = u32(step) % Stages * stageBytes;
    if (!Engine::takeTurns) receive();
    if (!early) meet();
    float values[2][8];
    patches.read(values, stages + stage);
    gather();
    if (Engine::takeTurns) receive();
    fetch();
    Fragments<Precision> fragments(values);
    Engine::settle(fragments);
    if (early) meet();
    Engine::template multiply<Width>(addsLater ? latest : sums, fragments, address + stage + patchBytes);
  }
  gather();

  float* out = p.out + split * p.partSize;
  if constexpr (Transposed) storeColumns<Width>(p, patches.length, sums, out, firstRow, columnTile * Width, group);
  else storeRows<Width>(p, q, sums, out, firstRow, columnTile * Width, group);
}

#define TILED_KERNELS(Engine, name, precision, width, stages, resident) \
  BOUNDED_KERNEL(name, Product<float>, blockThreads, resident, tiled<Engine, precision, width, stages, false>) \
  BOUNDED_KERNEL(name##_transposed, Product<float>, blockThreads, resident, tiled<Engine, precision, width, stages, true>)
