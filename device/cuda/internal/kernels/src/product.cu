// What runs before and after a tiled product, and products that do without tensor cores.
#include "formats.cuh"
#include "product.cuh"

// pad lengthens rows to a multiple of four.
INLINE void pad(const Pad<float>& p) {
  i64 row = threadIndex(), first = 4 * take(row, p.quads);
  if (row >= p.rows) return;
  Vec<float> x;
  UNROLLED for (int i = 0; i < 4; i++) x[i] = first + i < p.length ? p.from[row * p.length + first + i] : 0;
  store(p.to + 4 * threadIndex(), x);
}

// pack rounds the factor, and lays it out in steps. A block takes a square of channels and columns, for a few taps,
// which are neighbours in a weight and so are loaded together.
template <int Precision, int Taps> INLINE void pack(const Pack<float>& p) {
  using L = Layout<Precision>;
  constexpr int pitch = squareSide + 1, warps = blockThreads / squareSide, perThread = squareSide / warps;
  int block = blockIdx.x, lane = threadIdx.x % squareSide, warp = threadIdx.x / squareSide;
  int which = take(block, p.problemCount), firstTap = take(block, p.tapBlocks) * Taps;
  int firstColumn = take(block, p.squares[0]) * squareSide, firstChannel = take(block, p.squares[1]) * squareSide, group = block;
  const Problem q = p.problems[which];
  const Factor<float>& f = p.factor;
  int taps = least<int>(Taps, q.taps - firstTap);
  if (taps <= 0) return;

  float* squares = shared<float>();
  bool alongColumns = f.column < f.channel;
  auto cell = [&](int i) { return alongColumns ? Vec<int, 2>{{lane, warp + i * warps}} : Vec<int, 2>{{warp + i * warps, lane}}; };
  i64 offsets[Taps];
  UNROLLED for (int tap = 0; tap < Taps; tap++) {
    int y = firstTap + tap, x = take(y, q.tapsAcross);
    offsets[tap] = y * f.taps[0] + x * f.taps[1];
  }
  float values[perThread][Taps];
  UNROLLED for (int i = 0; i < perThread; i++) {
    int column = firstColumn + cell(i)[0], channel = firstChannel + cell(i)[1], present = column < p.columns && channel < p.channels ? taps : 0;
    const float* from = f.data + q.factor + group * f.group + column * f.column + channel * f.channel;
    UNROLLED for (int tap = 0; tap < Taps; tap++) values[i][tap] = tap < present ? from[offsets[tap]] : 0;
  }
  UNROLLED for (int i = 0; i < perThread; i++)
    UNROLLED for (int tap = 0; tap < Taps; tap++) squares[(tap * squareSide + cell(i)[0]) * pitch + cell(i)[1]] = values[i][tap];
  __syncthreads();

  int depth = q.taps * p.paddedChannels, steps = (depth + stepDepth - 1) / stepDepth, partBytes = p.width * L::rowBytes;
  char* tile = p.packed + (q.firstStep * p.tiles + (group * p.columnTiles + firstColumn / p.width) * steps) * (L::parts * partBytes);
  int firstRow = firstColumn % p.width + warp;
  auto put = [&](int k, int i, float x) {
    char* to = tile + i64(k / stepDepth) * (L::parts * partBytes) + L::offset(firstRow + i * warps, k % stepDepth);
    if constexpr (L::narrow) {
      *reinterpret_cast<unsigned short*>(to) = toBFloat16s(x, 0);
    } else if constexpr (L::halved) {
      Halves halves = halveAny(x);
      *reinterpret_cast<u32*>(to) = halves.high, *reinterpret_cast<u32*>(to + partBytes) = halves.low;
    } else {
      *reinterpret_cast<u32*>(to) = toTF32(x);
    }
  };
  ROLLED for (int tap = 0; tap < taps && firstChannel + lane < p.paddedChannels; tap++)
    UNROLLED for (int i = 0; i < perThread; i++)
      put((firstTap + tap) * p.paddedChannels + firstChannel + lane, i, squares[(tap * squareSide + warp + i * warps) * pitch + lane]);
  if (firstTap == 0 && firstChannel == 0 && depth + lane < steps * stepDepth)
    UNROLLED for (int i = 0; i < perThread; i++) put(depth + lane, i, 0);
}

// finish adds the parts of a product in order, moves the sums to their places, and applies the epilogue.
template <class T> INLINE void finish(const Finish<T>& p) {
  i64 first = i64(blockIdx.x) * blockThreads * movesPerThread + threadIdx.x, at[movesPerThread][2];
  T sums[movesPerThread] = {}, biases[movesPerThread];
  bool present[movesPerThread];
  UNROLLED for (int i = 0; i < movesPerThread; i++) {
    present[i] = first + i * blockThreads < p.count;
    locate(p.nest, present[i] ? first + i * blockThreads : 0, at[i]);
    biases[i] = biasAt(p.epilogue, at[i][1]);
  }
  _Pragma("unroll 4") for (int split = 0; split < p.splits; split++)
    UNROLLED for (int i = 0; i < movesPerThread; i++) sums[i] += present[i] ? p.parts[split * p.partSize + at[i][0]] : 0;
  UNROLLED for (int i = 0; i < movesPerThread; i++)
    if (present[i]) p.out[first + i * blockThreads] = activate(p.epilogue, sums[i] + biases[i]);
}

// direct gives each element of the result a thread.
template <class T> INLINE void direct(const Product<T>& p) {
  i64 which = threadIndex(), column = take(which, p.columns), group = take(which, p.groups), pixel = take(which, p.rowTiles);
  if (which >= p.problemCount.value || pixel >= p.problems[which].pixels) return;
  const Problem& q = p.problems[which];
  const Factor<T>& f = p.factor;
  AnyPlace corner = AnyPlace::ofPixel(p, q, pixel);
  i64 image = q.image + corner.offset + group * p.channels.value, factor = q.factor + group * f.group + column * f.column;
  T sum = 0;
  ROLLED for (i64 down = 0, across = q.tapsAcross.value; down * across < q.taps; down++) {
    ROLLED for (i64 tap = 0; tap < across; tap++) {
      AnyPlace reach{down * p.tapStep[0], tap * p.tapStep[1]};
      if (!corner.inImage(p, reach)) continue;
      const T *x = p.image + image + (reach.y * p.size[1] + reach.x) * p.pitch, *w = f.data + factor + down * f.taps[0] + tap * f.taps[1];
      for (i64 channel = 0; channel < p.channels.value; channel++) sum += x[channel] * w[channel * f.channel];
    }
  }
  column += group * p.columns.value;
  p.out[outOffset(p, q, pixel) + column] = activate(p.epilogue, sum + biasAt(p.epilogue, column));
}

// directTransposed gives each element of each part a thread.
template <class T> INLINE void directTransposed(const Product<T>& p) {
  const Problem q = *p.problems;
  i64 split = threadIndex(), channel = take(split, p.channels), column = take(split, p.columns), group = take(split, p.groups);
  i64 element = take(split, p.rowTiles) * p.channels.value + channel;
  if (split >= p.splits) return;
  AnyPlace reach = AnyPlace::inPatch(p, q, element);
  const T* factor = p.factor.data + group * p.factor.group + column;
  T sum = 0;
  _Pragma("unroll 4") for (i64 pixel = q.pixels * split / p.splits, end = q.pixels * (split + 1) / p.splits; pixel < end; pixel++) {
    AnyPlace corner = AnyPlace::ofPixel(p, q, pixel);
    T x = corner.inImage(p, reach) ? p.image[corner.offset + reach.offset + group * p.channels.value] : 0;
    sum += x * factor[pixel * p.factor.channel];
  }
  p.out[split * p.partSize + (group * p.columns.value + column) * q.taps * p.channels.value + element] = sum;
}

KERNEL(pad_float32, Pad<float>, pad)
#define PACK_KERNELS(format) KERNEL(pack_##format, Pack<float>, pack<precision_##format, 1>) KERNEL(pack_taps_##format, Pack<float>, pack<precision_##format, packTaps>)
PACK_KERNELS(float32)
PACK_KERNELS(tf32)
PACK_KERNELS(bfloat16)
FLOAT_KERNELS(finish, Finish, finish)
FLOAT_KERNELS(direct, Product, direct)
FLOAT_KERNELS(direct_transposed, Product, directTransposed)
